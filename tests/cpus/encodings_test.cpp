#include "perfmon.hpp"
#include "shipped.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

// The shipped CPU files against their vendors' lists. Each list is a test of its own, which skips if that is absent.
namespace countersign::testing {
namespace {

using EventList = std::map<std::string, nlohmann::json>;

std::uint64_t number_at(const nlohmann::json& event, const char* key) {
    return std::stoull(event.value(key, "0"), nullptr, 0);
}

std::string test_name(std::string text) {
    std::ranges::replace_if(text, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    return text;
}

std::vector<std::uint32_t> listed_numbers(const std::string& list) {
    std::vector<std::uint32_t> numbers;
    for (const std::string& item : split(list, ','))
        numbers.push_back(static_cast<std::uint32_t>(std::stoul(item, nullptr, 0)));
    return numbers;
}

/// The counters that `event` should be allowed, of the `all_counters` that its CPU file uses.
std::vector<std::uint32_t> expected_counters(const NativeEvent& event, const nlohmann::json& intels,
                                             std::uint32_t all_counters) {
    // Intel allows Lion Cove's offcore events all ten counters, and Linux only four.
    if (event.event == 0x2a) return {0, 1, 2, 3};
    auto counters = listed_numbers(intels.value("CounterHTOff", intels.at("Counter").get<std::string>()));
    std::erase_if(counters, [&](std::uint32_t counter) { return counter >= all_counters; });
    if (counters.size() == all_counters && event.counters.empty()) counters.clear();
    return counters;
}

void expect_general_event(const NativeEvent& event, const nlohmann::json& intels, std::uint32_t all_counters) {
    const auto number = [&](const char* key) { return number_at(intels, key); };
    EXPECT_EQ(event.event, number("EventCode"));
    EXPECT_EQ(event.umask, number("UMask") | number("UMaskExt") << 8U);
    EXPECT_EQ(event.cmask, number("CounterMask"));
    EXPECT_EQ(event.extra, number("MSRValue"));
    EXPECT_EQ(event.alone, number("TakenAlone") != 0);
    EXPECT_EQ(event.edge || event.inv || event.any, number("EdgeDetect") + number("Invert") + number("AnyThread") != 0);
    EXPECT_EQ(event.counters, expected_counters(event, intels, all_counters));
}

/// Linux knows the first two fixed counters by the code of the general event that counts the same.
void expect_fixed_event(const NativeEvent& event, const std::string& name, const EventList& intels) {
    EXPECT_TRUE(intels.at(name).at("Counter").get<std::string>().starts_with("Fixed"));
    if (event.fixed < 2U) {
        EXPECT_EQ(event.event, number_at(intels.at(name + "_P"), "EventCode"));
    }
}

std::vector<ShippedCore> intel_cores() {
    std::vector<ShippedCore> cores;
    std::ranges::copy_if(shipped_cores, std::back_inserter(cores),
                         [](const ShippedCore& core) { return core.json != nullptr; });
    return cores;
}

using IntelEncodings = ::testing::TestWithParam<ShippedCore>;

TEST_P(IntelEncodings, AreThoseOfIntelsFile) {
    const ShippedCore& core = GetParam();
    if (perfmon_folder().empty()) GTEST_SKIP() << no_perfmon;
    const std::string path = perfmon_folder() + '/' + core.json;
    if (!std::filesystem::exists(path)) GTEST_SKIP() << "this copy of Intel's files lacks " << core.json;

    const auto file = nlohmann::json::parse(read_file(path));
    EventList intels;
    std::uint32_t intels_counters = 0;
    for (const auto& event : file.at("Events")) {
        intels[event.at("EventName")] = event;
        if (const std::string list = event.at("Counter"); !list.starts_with("Fixed"))
            intels_counters = std::max(intels_counters, std::ranges::max(listed_numbers(list)) + 1);
    }
    const CoreType& type = shipped_cpu(core.cpu).core_types.at(core.type);
    // Linux does not know Bartlett Lake's constraints, so its file uses only the counters that have none.
    EXPECT_EQ(type.counters, core.cpu == std::string_view{"intel-bartlettlake"} ? 4 : intels_counters);

    const std::uint32_t all_counters = std::max(type.counters, type.counters_without_smt).value_or(0);
    int compared = 0;
    for (const auto& [key, event] : type.events) {
        SCOPED_TRACE(event.name);
        const bool is_renamed = event.name == "CPU_CLK_UNHALTED.THREAD" && !intels.contains(event.name);
        const std::string name = is_renamed ? "CPU_CLK_UNHALTED.CORE" : event.name;
        // It is architectural, though the files from Ice Lake to Rocket Lake leave it out.
        if (name == "LONGEST_LAT_CACHE.REFERENCE" && !intels.contains(name)) continue;
        ASSERT_TRUE(intels.contains(name));
        ++compared;
        EXPECT_EQ(event.precise, number_at(intels.at(name), "PEBS") + number_at(intels.at(name), "Precise") != 0);
        if (event.fixed)
            expect_fixed_event(event, name, intels);
        else
            expect_general_event(event, intels.at(name), all_counters);
    }
    RecordProperty("compared", compared);
    EXPECT_GT(compared, 10);
}

INSTANTIATE_TEST_SUITE_P(ShippedCpus, IntelEncodings, ::testing::ValuesIn(intel_cores()), [](const auto& each) {
    return test_name(fmt::format("{}_{}", each.param.cpu, each.param.type));
});

TEST(ShippedCpus, HaveAFileOfIntelsForEachCoreType) {
    for (const CpuFile& cpu_file : shipped_library().cpu_files()) {
        if (!cpu_file.name.starts_with("intel-") || cpu_file.name == "intel-generic") continue;
        const auto listed =
            std::ranges::count_if(shipped_cores, [&](const ShippedCore& core) { return core.cpu == cpu_file.name; });
        EXPECT_EQ(listed, std::ssize(shipped_cpu(cpu_file.name).core_types)) << cpu_file.name;
    }
}

struct VendorList {
    const char* cpu;
    const char* path;
};

void PrintTo(const VendorList& list, std::ostream* out) { *out << list.cpu; }

std::string name_of_list(const ::testing::TestParamInfo<VendorList>& each) {
    return test_name(fmt::format("{}_{}", each.param.cpu, std::filesystem::path{each.param.path}.stem().string()));
}

using ArmEncodings = ::testing::TestWithParam<VendorList>;

TEST_P(ArmEncodings, AreThoseOfArmsFile) {
    const std::string path = environment_variable("COUNTERSIGN_ARM_DATA") + "/pmu/" + GetParam().path;
    if (!std::filesystem::exists(path))
        GTEST_SKIP() << GetParam().path
                     << " is absent; set COUNTERSIGN_ARM_DATA to a copy of github.com/ARM-software/data";
    const auto file = nlohmann::json::parse(read_file(path));
    std::map<std::string, std::uint32_t> codes;
    for (const auto& event : file.at("events"))
        if (event.contains("name") && event.contains("code")) codes[event.at("name")] = event.at("code");

    const auto& events = shipped_cpu(GetParam().cpu).core_types.front().events;
    for (const auto& [key, event] : events) {
        ASSERT_TRUE(codes.contains(event.name)) << event.name;
        EXPECT_EQ(event.event, codes.at(event.name)) << event.name;
    }
    RecordProperty("compared", static_cast<int>(events.size()));
}

INSTANTIATE_TEST_SUITE_P(ShippedCpus, ArmEncodings,
                         ::testing::ValuesIn(std::to_array<VendorList>({{"arm-generic", "common_armv9.json"},
                                                                        {"arm-neoverse-n1", "neoverse-n1.json"},
                                                                        {"arm-neoverse-n2", "neoverse-n2.json"},
                                                                        {"arm-neoverse-n3", "neoverse-n3.json"},
                                                                        {"arm-neoverse-v1", "neoverse-v1.json"},
                                                                        {"arm-neoverse-v2", "neoverse-v2.json"},
                                                                        {"arm-neoverse-v3", "neoverse-v3.json"},
                                                                        {"arm-neoverse-v3", "neoverse-v3ae.json"}})),
                         name_of_list);

/// The events of the JSON files in one of the kernel's folders, by name in lower case.
EventList kernel_events(const std::filesystem::path& folder, const EventList& standard = {}) {
    EventList events;
    for (const auto& entry : std::filesystem::directory_iterator{folder}) {
        if (entry.path().extension() != ".json") continue;
        for (const auto& event : nlohmann::json::parse(read_file(entry.path()))) {
            if (event.contains("EventName")) events[lower_case(event.value("EventName", ""))] = event;
            if (const auto found = standard.find(lower_case(event.value("ArchStdEvent", ""))); found != standard.end())
                events.insert(*found);
        }
    }
    return events;
}

/// Whether the masks that the kernel lists for the event's code make up its own.
bool joins_listed_masks(const NativeEvent& event, const EventList& kernels) {
    std::uint64_t joined_mask = 0;
    for (const auto& [name, listed] : kernels) {
        const std::uint64_t mask = number_at(listed, "UMask");
        if (!listed.contains("Unit") && number_at(listed, "EventCode") == event.event && (mask & ~event.umask) == 0)
            joined_mask |= mask;
    }
    return event.umask != 0 && joined_mask == event.umask;
}

using KernelEncodings = ::testing::TestWithParam<VendorList>;

TEST_P(KernelEncodings, AreThoseOfPerfsFolder) {
    const std::string arch = environment_variable("COUNTERSIGN_LINUX") + "/tools/perf/pmu-events/arch/";
    if (!std::filesystem::exists(arch + GetParam().path))
        GTEST_SKIP() << GetParam().path << " is absent; set COUNTERSIGN_LINUX to a copy of Linux's source that has it";
    const CpuDescription& cpu = shipped_cpu(GetParam().cpu);
    const EventList kernels =
        kernel_events(arch + GetParam().path, cpu.arm ? kernel_events(arch + "arm64") : EventList{});

    int compared = 0;
    for (const auto& [key, event] : cpu.core_types.front().events) {
        // The kernel lists no fills for the first Zen.
        if (cpu.name == "amd-zen1" && event.event == 0x43) continue;
        ++compared;
        if (const auto listed = kernels.find(key); listed != kernels.end()) {
            EXPECT_EQ(event.event, number_at(listed->second, "EventCode")) << key;
            EXPECT_EQ(event.umask, number_at(listed->second, "UMask")) << key;
        } else {
            EXPECT_TRUE(joins_listed_masks(event, kernels)) << key;
        }
    }
    RecordProperty("compared", compared);
}

INSTANTIATE_TEST_SUITE_P(ShippedCpus, KernelEncodings,
                         ::testing::ValuesIn(std::to_array<VendorList>({{"amd-zen1", "x86/amdzen1"},
                                                                        {"amd-zen2", "x86/amdzen2"},
                                                                        {"amd-zen3", "x86/amdzen3"},
                                                                        {"amd-zen4", "x86/amdzen4"},
                                                                        {"amd-zen5", "x86/amdzen5"},
                                                                        {"amd-zen6", "x86/amdzen6"},
                                                                        {"arm-ampereone", "arm64/ampere/ampereone"},
                                                                        {"arm-ampereone-x",
                                                                         "arm64/ampere/ampereonex"}})),
                         name_of_list);

}  // namespace
}  // namespace countersign::testing
