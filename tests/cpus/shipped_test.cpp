#include "shipped.hpp"

#include "config/events.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

namespace countersign::testing {
namespace {

using ::testing::HasSubstr;

struct IntelModels {
    const char* file;
    std::vector<std::uint32_t> models;
    /// The raw code of retired loads that miss L3, on the big core if there are several kinds.
    std::uint32_t load_misses;
};

/// The Core and Xeon models of family 6 in Linux's intel-family.h and Intel's mapfile.csv, but for Lakefield.
std::vector<IntelModels> intel_models() {
    return {{"nehalem", {0x1a, 0x1e, 0x1f}, 0x10cb},
            {"nehalem-ex", {0x2e}, 0x10cb},
            {"westmere", {0x25}, 0x10cb},
            {"westmere-ep", {0x2c}, 0x10cb},
            {"westmere-ex", {0x2f}, 0x10cb},
            {"sandybridge", {0x2a}, 0x02d4},
            {"sandybridge-ep", {0x2d}, 0x20d1},
            {"ivybridge", {0x3a}, 0x20d1},
            {"ivybridge-ep", {0x3e}, 0x20d1},
            {"haswell", {0x3c, 0x45, 0x46}, 0x20d1},
            {"haswell-ep", {0x3f}, 0x20d1},
            {"broadwell", {0x3d, 0x47}, 0x20d1},
            {"broadwell-ep", {0x4f}, 0x20d1},
            {"broadwell-de", {0x56}, 0x20d1},
            {"skylake", {0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6}, 0x20d1},
            {"skylake-sp", {0x55}, 0x20d1},
            {"cannonlake", {0x66}, 0x20d1},
            {"icelake", {0x7d, 0x7e}, 0x20d1},
            {"icelake-sp", {0x6a, 0x6c}, 0x20d1},
            {"tigerlake", {0x8c, 0x8d}, 0x20d1},
            {"rocketlake", {0xa7}, 0x20d1},
            {"sapphirerapids", {0x8f}, 0x20d1},
            {"emeraldrapids", {0xcf}, 0x20d1},
            {"graniterapids", {0xad, 0xae}, 0x20d1},
            {"alderlake", {0x97, 0x9a, 0xb7, 0xba, 0xbf}, 0x20d1},
            {"alderlake-n", {0xbe}, 0x20d2},
            {"bartlettlake", {0xd7}, 0x20d1},
            {"meteorlake", {0xaa, 0xac, 0xb5}, 0x20d1},
            {"arrowlake", {0xc6}, 0x20d1},
            {"arrowlake-h", {0xc5}, 0x20d1},
            {"lunarlake", {0xbd}, 0x20d1},
            {"pantherlake", {0xcc, 0xd5, 0xe5}, 0x20d1},
            {"sierraforest", {0xaf}, 0xffd3},
            {"grandridge", {0xb6}, 0xffd3},
            {"clearwaterforest", {0xdd}, 0xffd3}};
}

std::string file_for(const CpuIdentity& identity) { return Catalog{{source_path("configs")}, identity, {}}.host_cpu(); }

/// Each term's PMU, if it has one, and raw code.
std::string codes_of(const std::string& cpu, const std::string& event) {
    std::vector<std::string> codes;
    for (const NativeTerm& term : resolve_event(shipped_cpu(cpu), EventSpelling{event}).terms)
        codes.push_back(fmt::format("{}/r{:x}", term.encoding.pmu, term.encoding.config));
    return joined(codes, " ");
}

TEST(ShippedCpus, AreChosenForEveryIntelModel) {
    for (const IntelModels& each : intel_models())
        for (const std::uint32_t model : each.models)
            EXPECT_EQ(file_for({"GenuineIntel", 6, model}), std::string{"intel-"} + each.file);
    EXPECT_EQ(file_for({"GenuineIntel", 6, 0x8a}), "intel-lakefield");
}

TEST(ShippedCpus, AreChosenForEachZenByTheKernelsRanges) {
    struct Range {
        std::uint32_t family;
        std::uint32_t first;
        std::uint32_t last;
        int zen;
    };
    // From arch/x86/kernel/cpu/amd.c, and for 1Ah's models 30 to 3F from perf's mapfile.
    for (const Range& range : std::to_array<Range>({{0x17, 0x00, 0x2f, 1},
                                                    {0x17, 0x30, 0x4f, 2},
                                                    {0x17, 0x50, 0x5f, 1},
                                                    {0x17, 0x60, 0x7f, 2},
                                                    {0x17, 0x90, 0xaf, 2},
                                                    {0x19, 0x00, 0x0f, 3},
                                                    {0x19, 0x10, 0x1f, 4},
                                                    {0x19, 0x20, 0x5f, 3},
                                                    {0x19, 0x60, 0xaf, 4},
                                                    {0x1a, 0x00, 0x2f, 5},
                                                    {0x1a, 0x30, 0x3f, 6},
                                                    {0x1a, 0x40, 0x4f, 5},
                                                    {0x1a, 0x50, 0x5f, 6},
                                                    {0x1a, 0x60, 0x7f, 5},
                                                    {0x1a, 0x80, 0xcf, 6},
                                                    {0x1a, 0xd0, 0xd7, 5},
                                                    {0x1a, 0xd8, 0xef, 6}}))
        for (std::uint32_t model = range.first; model <= range.last; ++model)
            EXPECT_EQ(file_for({"AuthenticAMD", range.family, model}), fmt::format("amd-zen{}", range.zen))
                << fmt::format("{:x}-{:x}", range.family, model);
}

TEST(ShippedCpus, AreChosenForEachArmServerCore) {
    for (const auto& [implementer, part, name] : {std::tuple{0x41U, 0xd0cU, "neoverse-n1"},
                                                  {0x41, 0xd40, "neoverse-v1"},
                                                  {0x41, 0xd49, "neoverse-n2"},
                                                  {0x6d, 0xd49, "neoverse-n2"},
                                                  {0x41, 0xd4f, "neoverse-v2"},
                                                  {0x41, 0xd8e, "neoverse-n3"},
                                                  {0x41, 0xd83, "neoverse-v3"},
                                                  {0x41, 0xd84, "neoverse-v3"},
                                                  {0xc0, 0xac3, "ampereone"},
                                                  {0xc0, 0xac4, "ampereone-x"},
                                                  {0xc0, 0xac5, "ampereone-x"},
                                                  {0xc0, 0xac7, "ampereone-x"}})
        EXPECT_EQ(file_for({.implementer = implementer, .part = part}), std::string{"arm-"} + name);
}

TEST(ShippedCpus, GiveANewerProcessorItsVendorsArchitecturalEvents) {
    EXPECT_EQ(file_for({"GenuineIntel", 6, 0xfe}), "intel-generic");
    EXPECT_EQ(file_for({"GenuineIntel", 19, 0x01}), "intel-generic");
    EXPECT_EQ(file_for({"AuthenticAMD", 0x1b, 0x00}), "amd-generic");
    EXPECT_EQ(file_for({.implementer = 0x41, .part = 0xdff}), "arm-generic");
    EXPECT_EQ(file_for({.implementer = 0x4e, .part = 0x010}), "arm-generic");
    // Zen's codes mean something else before Zen.
    EXPECT_EQ(file_for({"AuthenticAMD", 0x15, 0x02}), "generic");

    EXPECT_EQ(codes_of("intel-generic", "llc.misses"), "/r412e");
    EXPECT_EQ(codes_of("arm-generic", "l1d.load_misses"), "/r39");
    EXPECT_EQ(codes_of("arm-generic", "l2.load_misses"), "/r4009");
    EXPECT_EQ(codes_of("arm-generic", "llc.load_misses"), "/r37");
}

TEST(ShippedCpus, CountAHybridsLoadMissesWithEachCoreTypesOwnCode) {
    EXPECT_EQ(codes_of("intel-alderlake", "llc.load_misses"), "cpu_core/r20d1 cpu_atom/r20d2");
    EXPECT_EQ(codes_of("intel-meteorlake", "llc.load_misses"), "cpu_core/r20d1 cpu_atom/r2d4");
    EXPECT_EQ(codes_of("intel-lunarlake", "llc.load_misses"), "cpu_core/r20d1 cpu_atom/r1d3");
    EXPECT_EQ(codes_of("intel-pantherlake", "llc.load_misses"), "cpu_core/r20d1 cpu_atom/rffd3");
    EXPECT_EQ(codes_of("intel-arrowlake-h", "l2.load_misses"), "cpu_core/r10d1 cpu_atom/r80d1 cpu_lowpower/r80d1");
}

TEST(ShippedCpus, MapEveryHardwareEventOrSayWhyNot) {
    for (const CpuFile& cpu_file : shipped_library().cpu_files()) {
        if (cpu_file.name.ends_with("generic")) continue;
        for (const CoreType& type : shipped_cpu(cpu_file.name).core_types)
            for (const char* name :
                 {"instructions", "cycles", "branches", "branch_misses", "loads", "stores", "l1i.misses",
                  "l1d.load_misses", "l1d.store_misses", "l2.load_misses", "l2.store_misses", "llc.load_misses",
                  "llc.store_misses", "llc.references", "llc.misses", "dtlb.load_misses"})
                EXPECT_TRUE(type.portable.contains(name)) << cpu_file.name << ' ' << type.pmu << ' ' << name;
    }
}

using ShippedFiles = ShellTest;

TEST_F(ShippedFiles, PassCheck) {
    const ShellResult result =
        shell("cd " + quoted_word(source_path("configs")) + " && countersign check cpus/*.yaml sets/vtune.yaml");
    EXPECT_EQ(result.status, 0) << result.out << result.err;
}

TEST_F(ShippedFiles, CountLastLevelMissesOnEveryIntelModel) {
    REQUIRE_MOCK();
    for (const IntelModels& each : intel_models())
        for (const std::uint32_t model : each.models) {
            SCOPED_TRACE(fmt::format("model {:#x}", model));
            const auto run =
                run_of(fmt::format("MOCK_INTEL_WEIGHTS=0x20d1=1,0x02d4=1,{:#x}=35 mock-intel --model {:#x} -- "
                                   "countersign stat -b perf_event -e llc.misses,llc.load_misses -o run.json -- true",
                                   each.load_misses, model));
            EXPECT_GT(reading_value(run, "llc.misses"), 0);
            EXPECT_EQ(reading_value(run, "llc.misses"), 2 * reading_value(run, "llc.load_misses"));
        }
}

TEST_F(ShippedFiles, GiveEachVtuneMetricAValueOrAReason) {
    REQUIRE_MOCK();
    for (const IntelModels& each : intel_models()) {
        SCOPED_TRACE(each.file);
        const auto run =
            run_of(fmt::format("mock-intel --model {:#x} -- countersign stat -b perf_event --passes -s vtune -e cycles "
                               "-o run.json -- true",
                               each.models.front()));
        const bool has_formulas = shipped_cpu(std::string{"intel-"} + each.file).metrics.contains("vtune.l2_misses");
        ASSERT_NE(run.metric("vtune.l3_miss_rate"), nullptr);
        EXPECT_EQ(run.metric("vtune.l3_miss_rate")->value.has_value(), has_formulas);
        for (const Metric& metric : run.metrics) EXPECT_TRUE(metric.value || !metric.reason.empty()) << metric.name;
    }
}

TEST_F(ShippedFiles, SetEachOfArmsLevelsAgainstItsOwnReads) {
    // Stores and prefetches make each level's misses outnumber the load misses of the level above.
    write("perf.txt", "1000000 cycles\n100 r42\n100 r39\n800 r50\n200 r52\n1000 r36\n400 r37\n");
    for (const std::string cpu : {"n1", "n2", "n3", "v1", "v2", "v3"}) {
        SCOPED_TRACE(cpu);
        write("cpus/mine.yaml",
              "cpu: mine\nextends: arm-neoverse-" + cpu + "\nlatencies: {l2: 10 cycles, llc: 50 cycles}\n");
        const auto run = run_of("countersign eval --config . --cpu mine perf.txt -o run.json");
        EXPECT_DOUBLE_EQ(metric_value(run, "l2.miss_rate"), 200.0 / 800);
        EXPECT_DOUBLE_EQ(metric_value(run, "llc.miss_rate"), 400.0 / 1000);
        EXPECT_DOUBLE_EQ(metric_value(run, "l2.hit_impact"), 10 * 75 / 1e6);
        EXPECT_DOUBLE_EQ(metric_value(run, "llc.hit_impact"), 50 * 600 / 1e6);
    }
}

TEST_F(ShippedFiles, SetZensFillsAgainstLoadsAndStoresTogether) {
    write("perf.txt", "100 r529\n1000 r729\n250 rff43\n");
    EXPECT_DOUBLE_EQ(metric_value(run_of("countersign eval --cpu amd-zen4 perf.txt -o run.json"), "l1d.miss_rate"),
                     0.25);
}

TEST_F(ShippedFiles, StillLoadBesideAUsersOwnFileForBroadwell) {
    write("cpus/mine.yaml",
          "cpu: intel-broadwell\nextends: intel-generic\nmatch: {vendor: GenuineIntel, family: 6, models: [0x3d]}\n");
    const ShellResult result = shell("countersign list events --config . --cpu intel-broadwell-ep llc.load");
    EXPECT_THAT(result.out, HasSubstr("MEM_LOAD_UOPS_RETIRED.L3_MISS")) << result.err;
}

}  // namespace
}  // namespace countersign::testing
