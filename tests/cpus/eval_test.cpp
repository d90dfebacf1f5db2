#include "support/shell.hpp"

#include <gmock/gmock.h>

namespace countersign::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

class Eval : public ShellTest {
protected:
    /// In total 5,000 L2 hits; 2,000, 300 and 100 L3 hits; 600 misses; 12,000 requests; and a million cycles.
    Eval() {
        write("snb.csv",
              "Function,Hardware Event Count:CPU_CLK_UNHALTED.THREAD,Hardware Event "
              "Count:MEM_LOAD_UOPS_RETIRED.L2_HIT_PS,"
              "Hardware Event Count:MEM_LOAD_UOPS_RETIRED.LLC_HIT_PS,"
              "Hardware Event Count:MEM_LOAD_UOPS_LLC_HIT_RETIRED.XSNP_HIT_PS,"
              "Hardware Event Count:mem_load_uops_llc_hit_retired.xsnp_hitm_ps,"
              "Hardware Event Count:MEM_LOAD_UOPS_MISC_RETIRED.LLC_MISS_PS,"
              "Hardware Event Count:L2_RQSTS.ALL_DEMAND_DATA_RD,Module\n"
              "init,100000,1000,500,0,0,500,2000,app\n"
              "walk,900000,4000,1500,300,100,100,10000,app\n");
    }

    /// The `vtune` set under the mock, where a count is its event's weight times the page faults.
    [[nodiscard]] std::optional<countersign::Run> mocked(const std::string& model, const std::string& weights) const {
        if (shell("mock-intel -- true").status == 77) return std::nullopt;
        return run_of("MOCK_INTEL_COUNTERS=16 MOCK_INTEL_LOW_COUNTERS= MOCK_INTEL_WEIGHTS=" + weights +
                      " mock-intel --model " + model +
                      " -- countersign stat -b perf_event -s vtune -o run.json -- true");
    }
};

TEST_F(Eval, GivesIntelsSandyBridgeFormulasAsWorkedOutOnPaper) {
    const auto run = run_of("countersign eval --cpu intel-sandybridge -s vtune snb.csv -o run.json");
    EXPECT_DOUBLE_EQ(metric_value(run, "vtune.l2_hit_impact"), 0.06);
    EXPECT_DOUBLE_EQ(metric_value(run, "vtune.llc_hit_impact"), 0.0709);
    EXPECT_DOUBLE_EQ(metric_value(run, "vtune.llc_miss_impact"), 0.108);
    EXPECT_DOUBLE_EQ(metric_value(run, "vtune.l1_miss_impact"), 0.2389);
    EXPECT_DOUBLE_EQ(metric_value(run, "vtune.l2_miss_rate"), 0.25);
    EXPECT_DOUBLE_EQ(metric_value(run, "vtune.l3_miss_rate"), 0.2);
    EXPECT_EQ(run.metric("vtune.l1_miss_cost")->quality, Quality::unavailable);
    EXPECT_DOUBLE_EQ(metric_value(run, "vtune.llc_miss_impact", "init"), 0.9);
    EXPECT_DOUBLE_EQ(metric_value(run, "vtune.l3_miss_rate", "walk"), 0.05);
}

TEST_F(Eval, UsesIvyBridgesOwnEventsAndConstants) {
    write(
        "ivb.txt",
        "1000000 cycles:u\n40000 mem_load_uops_retired.l1_miss:pp\n2000 r4d1\n300 r2d2\n100 cpu/event=0xd2,umask=4/\n");
    const auto run = run_of("countersign eval --cpu intel-ivybridge -s vtune ivb.txt -o run.json");
    EXPECT_DOUBLE_EQ(metric_value(run, "vtune.l1_miss_cost"), 0.24);
    EXPECT_THAT(run.metric("vtune.l1_miss_cost")->notes, Contains(HasSubstr("worth a look")));
    EXPECT_DOUBLE_EQ(metric_value(run, "vtune.llc_hit_impact"), (29 * 2000 + 43 * 300 + 60 * 100) / 1e6);
    EXPECT_EQ(run.metric("vtune.l3_miss_rate")->quality, Quality::unavailable);
}

TEST_F(Eval, StatGivesTheSameFormulasOnAMockSandyBridge) {
    const auto run = mocked("0x2a", "0x02d1=300,0x04d1=130,0x02d2=17,0x04d2=11,0x02d4=40,0x0324=600,0x003c=20000");
    if (!run) GTEST_SKIP() << "the mock cannot run here";
    EXPECT_DOUBLE_EQ(metric_value(*run, "vtune.l2_hit_impact"), 0.18);
    EXPECT_DOUBLE_EQ(metric_value(*run, "vtune.llc_hit_impact"), 0.23855);
    EXPECT_DOUBLE_EQ(metric_value(*run, "vtune.llc_miss_impact"), 0.36);
    EXPECT_DOUBLE_EQ(metric_value(*run, "vtune.l1_miss_impact"), 0.77855);
    EXPECT_DOUBLE_EQ(metric_value(*run, "vtune.l2_miss_rate"), 0.33);
    EXPECT_DOUBLE_EQ(metric_value(*run, "vtune.l3_miss_rate"), 40.0 / 198);
}

TEST_F(Eval, StatGivesTheCostOfL1MissesOnAMockIvyBridge) {
    const auto run = mocked("0x3a", "0x08d1=500,0x003c=20000");
    if (!run) GTEST_SKIP() << "the mock cannot run here";
    EXPECT_DOUBLE_EQ(metric_value(*run, "vtune.l1_miss_cost"), 0.15);
}

TEST_F(Eval, FindsTheOneCpuThatHasTheFilesEventsAndAddsTheVtuneSet) {
    const auto run = run_of("countersign eval snb.csv -o run.json");
    EXPECT_EQ(run.machine.cpu, "intel-sandybridge");
    EXPECT_THAT(run.caveats, Contains(HasSubstr("--cpu")));
    EXPECT_DOUBLE_EQ(metric_value(run, "vtune.l2_miss_rate"), 0.25);
    EXPECT_DOUBLE_EQ(reading_value(run, "llc.load_misses"), 600);
}

TEST_F(Eval, ShowsTheHottestFunctionsFirstWithRatesApartFromImpacts) {
    const ShellResult result = shell("countersign eval --cpu intel-sandybridge -s vtune --top 1 snb.csv");
    EXPECT_THAT(result.out, HasSubstr("Rates (per access)"));
    EXPECT_THAT(result.out, HasSubstr("Impacts (of own cycles)"));
    EXPECT_THAT(result.out, HasSubstr("walk"));
    EXPECT_THAT(result.out, ::testing::Not(HasSubstr("init")));
}

TEST_F(Eval, SaysWhyAFunctionsImpactPasses100PercentAndListsEachCountOnce) {
    const std::string table = shell("countersign eval --cpu intel-sandybridge -s vtune snb.csv").out;
    EXPECT_THAT(table, HasSubstr("115.00%"));
    EXPECT_THAT(table, ::testing::ContainsRegex("note: init: vtune.l1_miss_impact: .*overlap"));
    EXPECT_THAT(table, ::testing::Not(HasSubstr("L2_HIT_PS")));
}

TEST_F(Eval, AddsUpMasksThatAPortableEventJoinsOnOneCounter) {
    write("snb.txt", "2000 r4d1\n50 r1d2\n300 r2d2\n100 r4d2\n600 r2d4\n");
    const auto run = run_of("countersign eval --cpu intel-sandybridge snb.txt -o run.json");
    EXPECT_EQ(reading_value(run, "l2.load_misses"), 3050);
    EXPECT_FALSE(
        run_of("countersign eval --cpu intel-sandybridge snb.csv -o run.json").reading("l2.load_misses")->value);
}

TEST_F(Eval, ReadsWhatTheInstalledPerfSavesInEachFormat) {
    if (shell("perf stat -j -e page-faults true").status != 0) GTEST_SKIP() << "there is no working perf with -j here";
    // One recording, printed three ways, must give one count.
    if (shell("perf stat record -o recorded -e page-faults,task-clock true").status != 0)
        GTEST_SKIP() << "this perf cannot record";
    const double faults = std::stod(shell("LC_ALL=C perf stat -x, report -i recorded 2>&1 | grep page-faults").out);
    for (const std::string format : {"", "-x,", "'-x;'", "-j"}) {
        const auto run =
            run_of("perf stat " + format + " report -i recorded 2>saved && countersign eval saved -o run.json");
        EXPECT_EQ(reading_value(run, "page_faults"), faults) << format;
    }
}

TEST_F(Eval, SaysWhenCountsCoverDifferentCodeOrHaveNoPortableMeaning) {
    write("perf.txt", "400 cycles\n200 instructions:u\n10 LLC-loads\n4 LLC-load-misses\n");
    const auto run = run_of(
        "countersign eval --cpu intel-skylake -M 'r=`LLC-load-misses`/`LLC-loads`' -e llc.load_misses perf.txt -o "
        "run.json");
    EXPECT_DOUBLE_EQ(metric_value(run, "r"), 0.4);
    EXPECT_FALSE(run.reading("llc.load_misses")->value);
    EXPECT_THAT(run.caveats, Contains(HasSubstr("instructions leaves out the kernel and")));
    EXPECT_THAT(run.caveats, Contains(HasSubstr("LLC-loads, LLC-load-misses")));
}

TEST_F(Eval, SubtractsCountsThatDifferInAModifier) {
    write("perf.txt", "9 l1d.replacement:c1\n2 l1d.replacement:c2\n");
    const auto run =
        run_of("countersign eval --cpu intel-skylake -M d=L1D.REPLACEMENT:c1-L1D.REPLACEMENT:c2 perf.txt -o run.json");
    EXPECT_EQ(metric_value(run, "d"), 7);
}

TEST_F(Eval, KeepsMissingCountsMissingAndScaledOnesScaled) {
    write(
        "perf.csv",
        "<not "
        "supported>,,branches,0,100.00,,\n400,,cycles,5,50.00,,\n200,,instructions,5,100.00,,\n7,,cycles,5,50.00,,\n");
    const auto run = run_of("countersign eval --cpu intel-skylake -M ipc -M b=branches/cycles - <perf.csv -o run.json");
    EXPECT_DOUBLE_EQ(metric_value(run, "ipc"), 0.5);
    EXPECT_EQ(run.metric("ipc")->quality, Quality::scaled);
    EXPECT_EQ(run.metric("b")->quality, Quality::unavailable);
    EXPECT_THAT(run.caveats, Contains(HasSubstr("cycles more than once")));
}

TEST_F(Eval, NeverTakesAnotherLevelsMissesForTheLastLevels) {
    write("perf.txt", "500 cache-misses\n");
    EXPECT_EQ(reading_value(run_of("countersign eval --cpu intel-skylake perf.txt -o run.json"), "llc.misses"), 500);
    for (const std::string cpu : {"amd-zen4", "arm-neoverse-n1"})
        EXPECT_FALSE(run_of("countersign eval --cpu " + cpu + " perf.txt -o run.json").reading("llc.misses")->value)
            << cpu;
}

TEST_F(Eval, SuggestsTheRightNameForEachMisspellingThatUsersWereHanded) {
    for (const auto& [wrong, right] : {std::pair{"MEM_LOAD_UPOS_RETIRED.LLC_HIT_PS", "MEM_LOAD_UOPS_RETIRED.LLC_HIT"},
                                       {"MEM_LOAD_RETIRED.LLC_HIT_PS", "MEM_LOAD_UOPS_RETIRED.LLC_HIT"},
                                       {"LONGEST_LAT_CACHE.MISSES", "LONGEST_LAT_CACHE.MISS"}}) {
        const ShellResult result = shell(std::string{"countersign eval --cpu intel-sandybridge snb.csv -e "} + wrong);
        EXPECT_EQ(result.status, 125);
        EXPECT_THAT(result.err, HasSubstr(std::string{"did you mean '"} + right));
    }
}

}  // namespace
}  // namespace countersign::testing
