#include <countersign/countersign.hpp>
#include <countersign/record.hpp>
#include "support/files.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iostream>

namespace countersign {
namespace {

constexpr std::size_t general_counters = 6;

/// Distinct raw codes that all count instructions: the driver uses a code's low 16 bits.
std::vector<std::string> instruction_events(std::size_t count) {
    std::vector<std::string> events;
    for (std::size_t i = 1; i <= count; ++i) events.push_back("r" + std::to_string(i) + "0008");
    return events;
}

StatRequest loop_request(const std::vector<std::string>& events, const std::string& mode, std::uint64_t rounds) {
    StatRequest request;
    request.backend = "perf_event";
    request.selection.events = events;
    request.command.arguments = {"/bin/arm_loop", mode, std::to_string(rounds)};
    return request;
}

Reading reading_of(const Run& run, const std::string& event, const std::optional<std::string>& region) {
    const Reading* reading = run.reading(event, region);
    if (reading == nullptr) throw Error{event + " is not in the run: " + to_json(run)};
    if (!reading->value) throw Error{event + " is unavailable: " + reading->reason};
    return *reading;
}

void allow_user_reads(bool allowed) { std::ofstream{"/proc/sys/kernel/perf_user_access"} << allowed; }

/// The parameter says whether the kernel lets a program read the registers itself.
class Pmu : public ::testing::TestWithParam<bool> {
protected:
    Pmu() { allow_user_reads(GetParam()); }
};
INSTANTIATE_TEST_SUITE_P(Reads, Pmu, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "InUserSpace" : "BySystemCall"; });

TEST_P(Pmu, ARegionsInstructionCountIsExactAfterSubtraction) {
    for (const std::uint64_t rounds : {1U, 1000U, 1'000'000U}) {
        const Reading loop =
            reading_of(stat(loop_request({"instructions"}, "markers", rounds)), "instructions", "loop");
        EXPECT_EQ(loop.value, 3 * (2 * rounds + 1));
        EXPECT_EQ(loop.quality, Quality::counted);
        EXPECT_GT(loop.overhead, 0);
        if (rounds == 1) std::cout << "an empty region: " << *loop.overhead / 3 << " instructions\n";
    }
}

TEST_P(Pmu, CountersGiveTheExactInstructionCountWithOrWithoutTheRunsOwnEvent) {
    for (const char* event : {"instructions", "page_faults"}) {
        StatRequest request = loop_request({event}, "counters", 1000);
        request.command.output_path = "/tmp/count";
        ASSERT_EQ(stat(request).exit_status, 0);
        EXPECT_EQ(read_file("/tmp/count"), "2001\n") << event;
    }
}

TEST_P(Pmu, AnEarlierReadIsNotInTheCount) {
    StatRequest request = loop_request({"instructions"}, "costs", 1000);
    request.command.output_path = "/tmp/costs";
    ASSERT_EQ(stat(request).exit_status, 0);
    int count = 0;
    int reset_and_read = 0;
    int further_read = 0;
    std::ifstream{"/tmp/costs"} >> count >> reset_and_read >> further_read;
    std::cout << "subtracted: " << reset_and_read << " for a reset and read, " << further_read
              << " for a further read\n";
    EXPECT_EQ(count, 2001);
    EXPECT_GT(reset_and_read, 0);
    EXPECT_LT(reset_and_read, GetParam() ? 150 : 300);
}

TEST_P(Pmu, RegionsWinThePmuWhenThereAreAsManyEventsAsCounters) {
    const std::vector<std::string> events = instruction_events(general_counters);
    const countersign::Run run = stat(loop_request(events, "long", 200'000));
    for (const std::string& event : events) {
        EXPECT_EQ(reading_of(run, event, "loop").quality, Quality::counted);
        EXPECT_EQ(reading_of(run, event, "loop").value, 250 * 200'000 + 1);
    }
}

/// The set-up is a fifth of the time, and spends it in the kernel, so its rate is unlike the region's.
StatRequest phased_request(const std::string& mode) {
    return loop_request(instruction_events(general_counters), mode, 8'000'000);
}

TEST_P(Pmu, TheTotalIncludesWhatTheRegionsCountersCountedInItsPlace) {
    const double whole = *reading_of(stat(phased_request("set-up,unmarked")), "r10008", std::nullopt).value;
    for (const char* mode : {"set-up,marked", "set-up,thread"}) {
        const Reading total = reading_of(stat(phased_request(mode)), "r10008", std::nullopt);
        std::cout << mode << ": " << *total.value / whole << " of the unmarked total\n";
        EXPECT_NEAR(*total.value, whole, whole / 500) << mode;
        EXPECT_EQ(total.quality, Quality::counted) << mode;
    }
}

TEST(Displacement, ATotalOfTheSetUpAloneIsWithdrawn) {
    for (const char* mode : {"set-up,killed", "set-up,own-counters"}) {
        const countersign::Run run = stat(phased_request(mode));
        EXPECT_EQ(run.reading("r10008")->quality, Quality::unavailable) << mode;
        EXPECT_EQ(run.reading("r10008")->reason,
                  "it missed much of the run, as when the program's own counters hold the PMU")
            << mode;
    }
}

TEST(Trial, AnEventThatTheEmulatorLacksOpensAndIsFoundDead) {
    const Schedule schedule = Measurement{loop_request({"instructions", "l1d.load_misses"}, "long", 1), {}}.schedule();
    ASSERT_EQ(schedule.uncountable.size(), 1U);
    EXPECT_EQ(schedule.uncountable[0].name, "l1d.load_misses");
    EXPECT_EQ(schedule.uncountable[0].kind, UncountableEvent::Kind::dead);
    EXPECT_EQ(stat(loop_request({"r31"}, "long", 1)).reading("r31")->quality, Quality::unavailable);
}

TEST_P(Pmu, ACountPassesTheWidthOfItsRegister) {
    constexpr std::uint64_t rounds = 40'000'000;
    static_assert(250 * rounds > 2 * (std::uint64_t{1} << 32U));
    const Reading loop = reading_of(stat(loop_request({"instructions"}, "long", rounds)), "instructions", "loop");
    EXPECT_EQ(loop.value, 250 * rounds + 1);
}

void expect_scaled_within_one_percent(const Run& run, const std::vector<std::string>& events, double expected) {
    double worst = 0;
    for (const std::string& event : events) {
        for (const auto& region : {std::optional<std::string>{}, std::optional<std::string>{"loop"}}) {
            const Reading reading = reading_of(run, event, region);
            EXPECT_EQ(reading.quality, Quality::scaled);
            EXPECT_NEAR(*reading.value, expected, expected / 100) << event << " in " << region.value_or("the command");
            worst = std::max(worst, std::abs(*reading.value / expected - 1));
        }
    }
    std::cout << "worst error: " << 100 * worst << "%\n";
}

TEST(Multiplexing, ScaledCountsAreWithinOnePercent) {
    const std::vector<std::string> events = instruction_events(2 * general_counters);
    expect_scaled_within_one_percent(stat(loop_request(events, "long", 20'000'000)), events, 5e9);
}

/// Its CPU file claims twice the counters, as a shipped one does for a small guest.
std::string roomy_configs() {
    std::filesystem::create_directories("/tmp/configs/cpus");
    std::ofstream{"/tmp/configs/cpus/roomy.yaml"}
        << "cpu: roomy\nmatch: {implementer: 0x41, parts: [0xd0c]}\ncounters: 12\n";
    return "/tmp/configs";
}

TEST(Multiplexing, PassesFitTheCountersThatTheKernelHas) {
    const std::vector<std::string> events = instruction_events(general_counters + 3);
    StatRequest request = loop_request(events, "set-up,unmarked", 200'000);
    request.passes = true;
    request.regions = false;
    const Context context{.catalog = Catalog{{roomy_configs()}}};
    const Schedule schedule = Measurement{request, context}.schedule();
    ASSERT_EQ(schedule.passes.size(), 2U);
    EXPECT_EQ(schedule.passes[0].counters.size(), general_counters);
    for (const Reading& reading : stat(request, context).readings) EXPECT_EQ(reading.quality, Quality::counted);
}

TEST(Multiplexing, AGroupTooLargeForThePmuIsSplit) {
    Plan plan;
    for (const std::string& name : instruction_events(general_counters + 3))
        plan.counters.push_back({.name = name, .encoding = Encoding{.config = 8}});
    std::vector<Tally> tallies(plan.counters.size());
    const Plugins plugins;
    {
        const auto snapshotter = plugins.backend("perf_event").snapshot(plan, Coverage::thread);
        for (volatile int i = 0; i < 5'000'000;) i = i + 1;
        ASSERT_TRUE(snapshotter->read(tallies));
        for (const Tally& tally : tallies) EXPECT_GT(tally.count, 0U);
    }

    // A machine that claims too many counters makes the planner put all the events in one group.
    const std::vector<std::string> events = instruction_events(general_counters + 3);
    const Context context{.catalog = Catalog{{roomy_configs()}, host_identity(), {}}};
    const StatRequest request = loop_request(events, "long", 20'000'000);
    const Measurement measurement{request, context};
    for (const Counter& counter : measurement.schedule().passes.at(0).counters) ASSERT_EQ(counter.group, 0U);
    expect_scaled_within_one_percent(stat(request, context), events, 5e9);
}

TEST(Sampling, PutsTheCyclesOfALoopOnItsLine) {
    RecordRequest request{loop_request({"cycles"}, "long", 2'000'000)};
    request.period = 100'003;
    // The markers would take the cycle counter, and QEMU's other counters report an overflow only at the next tick.
    request.regions = false;
    const countersign::Run run = record(request);
    const double cycles = *reading_of(run, "cycles", std::nullopt).value;
    ASSERT_FALSE(run.sites.empty());
    const Site& top = run.sites.front();
    std::cout << run.settings.at("samples") << " samples; " << 100 * top.counts.at("cycles") / cycles
              << "% of the cycles on " << top.file << ':' << top.line << '\n';
    EXPECT_NE(top.function.find("long_rounds"), std::string::npos) << top.function;
    EXPECT_TRUE(top.file.ends_with("loop.cpp")) << top.file;
    EXPECT_NEAR(top.counts.at("cycles"), cycles, cycles / 20);
    EXPECT_EQ(run.settings.at("lost_samples"), "0");
}

TEST(Sampling, ThrottlingDoesNotLowerTheTotal) {
    constexpr const char* rate_path = "/proc/sys/kernel/perf_event_max_sample_rate";
    const std::string usual_rate = first_line_of(rate_path).value();
    std::ofstream{rate_path} << 1000;
    RecordRequest request{loop_request({"cycles"}, "long", 2'000'000)};
    request.period = 100'003;
    request.regions = false;
    const countersign::Run run = record(request);
    // With as many events as counters, there is no room to count them a second time.
    request.selection.events = instruction_events(general_counters);
    request.selection.events.emplace_back("cycles");
    const countersign::Run crowded = record(request);
    std::ofstream{rate_path} << usual_rate;

    EXPECT_LT(std::stoi(run.settings.at("samples")), 2500);
    EXPECT_NEAR(*reading_of(run, "cycles", std::nullopt).value, 5e8, 5e8 / 100);
    EXPECT_EQ(crowded.reading("cycles")->quality, Quality::unavailable);
}

/// The instructions, the kernel's included, from one snapshot to the next.
std::uint64_t cost_of_a_read() {
    const Plugins plugins;
    const Plan plan{.counters = {{.name = "instructions", .privilege = Privilege::user_and_kernel}}};
    const auto snapshotter = plugins.backend("perf_event").snapshot(plan, Coverage::thread);
    std::uint64_t least = UINT64_MAX;
    for (int i = 0; i < 10; ++i) {
        Tally first;
        Tally second;
        const std::span first_span{&first, 1};
        const std::span second_span{&second, 1};
        Snapshotter& reader = *snapshotter;
        reader.read(first_span);
        reader.read(second_span);
        least = std::min(least, second.count - first.count);
    }
    return least;
}

TEST(UserSpaceRead, CostsUnder150InstructionsAndFallsBackToTheSystemCall) {
    allow_user_reads(true);
    const std::uint64_t direct = cost_of_a_read();
    allow_user_reads(false);
    const std::uint64_t by_system_call = cost_of_a_read();
    std::cout << "a read: " << direct << " instructions in user space, " << by_system_call << " by system call\n";
    EXPECT_GT(direct, 0U);
    EXPECT_LT(direct, 150U);
    EXPECT_GT(by_system_call, 4 * direct);
}

}  // namespace
}  // namespace countersign
