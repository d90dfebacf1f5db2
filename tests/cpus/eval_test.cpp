#include "support/shell.hpp"

#include <countersign/eval.hpp>

#include <gmock/gmock.h>

namespace countersign::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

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
    [[nodiscard]] countersign::Run mocked(const std::string& model, const std::string& weights) const {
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
    REQUIRE_MOCK();
    const auto run = mocked("0x2a", "0x02d1=300,0x04d1=130,0x02d2=17,0x04d2=11,0x02d4=40,0x0324=600,0x003c=20000");
    EXPECT_DOUBLE_EQ(metric_value(run, "vtune.l2_hit_impact"), 0.18);
    EXPECT_DOUBLE_EQ(metric_value(run, "vtune.llc_hit_impact"), 0.23855);
    EXPECT_DOUBLE_EQ(metric_value(run, "vtune.llc_miss_impact"), 0.36);
    EXPECT_DOUBLE_EQ(metric_value(run, "vtune.l1_miss_impact"), 0.77855);
    EXPECT_DOUBLE_EQ(metric_value(run, "vtune.l2_miss_rate"), 0.33);
    EXPECT_DOUBLE_EQ(metric_value(run, "vtune.l3_miss_rate"), 40.0 / 198);
}

TEST_F(Eval, StatGivesTheCostOfL1MissesOnAMockIvyBridge) {
    REQUIRE_MOCK();
    const auto run = mocked("0x3a", "0x08d1=500,0x003c=20000");
    EXPECT_DOUBLE_EQ(metric_value(run, "vtune.l1_miss_cost"), 0.15);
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
    EXPECT_THAT(result.out, Not(HasSubstr("init")));
}

TEST_F(Eval, SaysWhyAFunctionsImpactPasses100PercentAndListsEachCountOnce) {
    const std::string table = shell("countersign eval --cpu intel-sandybridge -s vtune snb.csv").out;
    EXPECT_THAT(table, HasSubstr("115.00%"));
    EXPECT_THAT(table, ::testing::ContainsRegex("note: init: vtune.l1_miss_impact: .*overlap"));
    EXPECT_THAT(table, Not(HasSubstr("L2_HIT_PS")));
}

TEST_F(Eval, AddsUpMasksThatAPortableEventJoinsOnOneCounter) {
    write("snb.txt", "2000 r4d1\n50 r1d2\n300 r2d2\n100 r4d2\n600 r2d4\n");
    const auto run = run_of("countersign eval --cpu intel-sandybridge snb.txt -o run.json");
    EXPECT_EQ(reading_value(run, "l2.load_misses"), 3050);
    EXPECT_FALSE(
        run_of("countersign eval --cpu intel-sandybridge snb.csv -o run.json").reading("l2.load_misses")->value);
}

TEST_F(Eval, ReadsWhatTheInstalledPerfSavesInEachFormat) {
    REQUIRE_SUCCESS("perf stat -j -e page-faults true", "there is no working perf with -j here");
    // One recording, printed three ways, must give one count.
    REQUIRE_SUCCESS("perf stat record -o recorded -e page-faults,task-clock true", "this perf cannot record");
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

class EvalOfText : public ShellTest {
protected:
    [[nodiscard]] countersign::Run evaluated(const std::string& options, const std::string& saved) const {
        write("saved", saved);
        return run_of("countersign eval saved -o run.json " + options);
    }

    [[nodiscard]] static std::string perf_text(const std::string& rows) {
        return " Performance counter stats for './app':\n\n" + rows + "\n       0.500000000 seconds time elapsed\n";
    }

    /// Two CPUs with events that no other has.
    void write_twin_cpus() const {
        const std::string shared =
            "events: {T_ALL.LOADS: {event: 1}, T_L1.MISS: {event: 2}, T_L2.MISS: {event: 3}, T_L3.MISS: {event: 4},"
            " T_CORE.CLOCKS: {event: 5}}\nportable: {loads: T_ALL.LOADS, l1d.load_misses: T_L1.MISS,"
            " l2.load_misses: T_L2.MISS, cycles: T_CORE.CLOCKS";
        write("cfg/cpus/a.yaml",
              "cpu: twin-a\nlatencies: {l2: 10 cycles}\n" + shared + ", llc.load_misses: T_L3.MISS}\n");
        write("cfg/cpus/b.yaml", "cpu: twin-b\nlatencies: {l2: 20 cycles}\n" + shared + "}\n");
    }
};

constexpr const char* alder_lake = "--cpu intel-alderlake";

TEST_F(EvalOfText, AddsCountTimesShareWhenTheCoreTypesSharesPass100Percent) {
    const auto run = evaluated(alder_lake, perf_text("1,000,000,000      cpu_atom/cycles/u     (42.00%)\n"
                                                     "2,000,000,000      cpu_core/cycles/u     (60.00%)\n"));
    EXPECT_EQ(reading_value(run, "cycles"), 1'620'000'000);
    EXPECT_EQ(run.reading("cycles")->quality, Quality::scaled);
    EXPECT_THAT(run.caveats, IsEmpty());
}

TEST_F(EvalOfText, DropsTheInflatedCountOfACoreTypeWithNoShare) {
    const auto run = evaluated(alder_lake, perf_text("1,000,000,000      cpu_atom/cycles/u     (0.00%)\n"
                                                     "2,000,000,000      cpu_core/cycles/u     (100.00%)\n"));
    EXPECT_EQ(reading_value(run, "cycles"), 2'000'000'000);
    EXPECT_EQ(run.reading("cycles")->quality, Quality::scaled);
}

TEST_F(EvalOfText, GivesRatiosOfTheBigCoresAloneButNoWholeTotal) {
    for (const std::string options : {alder_lake, ""}) {
        const auto run = evaluated(options, perf_text("2,000,000,000      cpu_core/cycles:u/\n"
                                                      "3,000,000,000      cpu_core/instructions:u/\n"));
        EXPECT_DOUBLE_EQ(metric_value(run, "ipc"), 1.5) << options;
        EXPECT_EQ(run.reading("cycles")->quality, Quality::scaled);
        EXPECT_THAT(run.caveats, Contains(HasSubstr("no counts from cpu_atom")));
    }
}

TEST_F(EvalOfText, GivesNoTotalOfAnEventThatOneBusyCoreTypeLacks) {
    const auto run = evaluated(alder_lake, "20 cpu_core/cycles/\n10 cpu_atom/cycles/\n30 cpu_core/instructions/\n");
    EXPECT_EQ(reading_value(run, "cycles"), 30);
    EXPECT_THAT(run.reading("instructions")->reason, HasSubstr("no count of cpu_atom/INST_RETIRED.ANY/"));
    EXPECT_FALSE(run.metric("ipc")->value);
}

TEST_F(EvalOfText, NeedsNoEventsFromACoreTypeThatRanNoCycle) {
    const auto run = evaluated(alder_lake, perf_text("20 cpu_core/cycles/\n<not counted> cpu_atom/cycles/ (0.00%)\n"
                                                     "7 cpu_core/mem_load_retired.l1_miss/\n"));
    EXPECT_EQ(reading_value(run, "l1d.load_misses"), 7);
    EXPECT_EQ(run.reading("l1d.load_misses")->quality, Quality::counted);
}

TEST_F(EvalOfText, AddsAThirdCoreTypeWhateverTheCpuFileHas) {
    const std::string saved = perf_text(
        "1000 cpu_core/cycles/ (50.00%)\n1000 cpu_atom/cycles/ (30.00%)\n500 cpu_lowpower/cycles/ (20.00%)\n"
        "10 cpu_core/odd.event/ (50.00%)\n10 cpu_atom/odd.event/ (30.00%)\n10 cpu_lowpower/odd.event/ (20.00%)\n");
    for (const std::string options : {alder_lake, "--cpu intel-skylake", "--cpu generic", ""}) {
        const auto run = evaluated(options + " -e cycles,odd.event", saved);
        EXPECT_EQ(reading_value(run, "cycles"), 900) << options;
        EXPECT_EQ(reading_value(run, "odd.event"), 10) << options;
    }
}

TEST_F(EvalOfText, SaysWhatItAssumesOfHybridCountsWithNeitherHeadingNorClock) {
    const auto of_task = evaluated(alder_lake, "100,,cpu_atom/cycles/,42,42.00\n200,,cpu_core/cycles/,60,60.00\n");
    EXPECT_EQ(reading_value(of_task, "cycles"), 162);
    EXPECT_THAT(of_task.caveats, ElementsAre(HasSubstr("taken to cover a task")));
    const auto of_cpus = evaluated(alder_lake, "100,,cpu_atom/cycles/,42,54.00\n200,,cpu_core/cycles/,160,100.00\n");
    EXPECT_EQ(reading_value(of_cpus, "cycles"), 300);
    EXPECT_THAT(of_cpus.caveats, ElementsAre(HasSubstr("taken to cover whole CPUs")));
}

TEST_F(EvalOfText, AddsUpTheCoreTypesOfVtunesSummary) {
    const std::string summary =
        "Event summary\n-------------\n"
        "Hardware Event Type      Core Type  Hardware Event Count:Self  Events Per Sample\n"
        "-----------------------  ---------  -------------------------  -----------------\n"
        "INST_RETIRED.ANY         E-Core                      10000000  2000000\n"
        "CPU_CLK_UNHALTED.THREAD  E-Core                      40000000  2000000\n"
        "INST_RETIRED.ANY         P-Core                      90000000  2000000\n"
        "CPU_CLK_UNHALTED.THREAD  P-Core                      60000000  2000000\n";
    for (const std::string options : {alder_lake, ""}) {
        const auto run = evaluated(options, summary);
        EXPECT_EQ(reading_value(run, "instructions"), 100'000'000);
        EXPECT_EQ(run.reading("instructions")->quality, Quality::counted);
        EXPECT_DOUBLE_EQ(metric_value(run, "ipc"), 1);
    }
    const auto run =
        evaluated(alder_lake, summary + "INST_RETIRED.ANY         LPE-Core                     2000000  2000000\n");
    EXPECT_EQ(reading_value(run, "instructions"), 102'000'000);
}

TEST_F(EvalOfText, KeepsTheSmallCoresCyclesOutOfAFunctionsBigCoreImpact) {
    const auto run = evaluated(alder_lake,
                               "Function,Core Type,Hardware Event Count:CPU_CLK_UNHALTED.THREAD,"
                               "Hardware Event Count:MEM_LOAD_RETIRED.L1_MISS\n"
                               "init,P-Core,700,7\nwalk,P-Core,600,10\nwalk,E-Core,400,0\n");
    EXPECT_EQ(reading_value(run, "cycles", "walk"), 1000);
    EXPECT_EQ(reading_value(run, "cycles", "init"), 700);
    EXPECT_DOUBLE_EQ(metric_value(run, "vtune.l1_miss_cost", "walk"), 0.1);
    EXPECT_THAT(shell("countersign eval --cpu intel-alderlake -M vtune.l1_miss_cost --top 1 saved").out,
                HasSubstr("walk"));
}

TEST_F(EvalOfText, ReadsASummaryThatEndsInAProgressLine) {
    const auto run = evaluated("--cpu intel-skylake",
                               "Hardware Event Type      Hardware Event Count:Self  Events Per Sample\n"
                               "-----------------------  -------------------------  -----------------\n"
                               "INST_RETIRED.ANY                          80000000  2000000\n"
                               "CPU_CLK_UNHALTED.THREAD                   40000000  2000000\n"
                               "vtune: Executing actions 100 % done\n");
    EXPECT_DOUBLE_EQ(metric_value(run, "ipc"), 2);
}

TEST_F(EvalOfText, ReadsHotspotsAndWhatTheGuiExports) {
    for (const std::string saved : {"Function\tCPU Time\tClockticks\tInstructions Retired\tCPI Rate\tModule\n"
                                    "walk\t1.5\t6000000\t3000000\t2.0\tapp\ninit\t0.5\t2000000\t3000000\t0.667\tapp\n",
                                    "\"Source Function / Function / Call Stack\",\"CPU "
                                    "Time\",\"Clockticks\",\"Instructions Retired\",\"Retiring\"\n"
                                    "\"walk\",\"1.500s\",\"6,000,000\",\"3,000,000\",\"8.6%\"\n\"init\",\"0.500s\",\"2,"
                                    "000,000\",\"3,000,000\",\"30.1%\"\n"})
        for (const std::string options : {alder_lake, "--cpu intel-skylake", ""}) {
            const auto run = evaluated(options, saved);
            EXPECT_DOUBLE_EQ(metric_value(run, "ipc"), 0.75) << options;
            EXPECT_DOUBLE_EQ(metric_value(run, "ipc", "walk"), 0.5) << options;
        }
}

TEST_F(EvalOfText, GivesTheIpcOfEventsThatManyCpusHave) {
    const auto run = evaluated(
        "",
        "Function\tHardware Event Count:INST_RETIRED.ANY\tHardware Event Count:CPU_CLK_UNHALTED.THREAD\t"
        "Hardware Event Count:MEM_INST_RETIRED.ALL_LOADS_PS\tHardware Event Count:MEM_LOAD_RETIRED.L1_MISS_PS\n"
        "walk\t4000000\t8000000\t1000000\t100000\n");
    EXPECT_DOUBLE_EQ(metric_value(run, "ipc"), 0.5);
    EXPECT_DOUBLE_EQ(metric_value(run, "ipc", "walk"), 0.5);
}

TEST_F(EvalOfText, GivesWhatTheCandidateCpusAgreeOnAndNothingElse) {
    write_twin_cpus();
    const std::string rows =
        "Function,T_ALL.LOADS,T_L1.MISS,T_L2.MISS,T_L3.MISS,T_CORE.CLOCKS\nwalk,100,20,10,5,1000\n";
    const auto run = evaluated("--config cfg", rows);
    EXPECT_EQ(run.machine.cpu, "generic");
    EXPECT_THAT(run.caveats, ElementsAre(HasSubstr("twin-a, twin-b")));
    EXPECT_DOUBLE_EQ(metric_value(run, "l1d.miss_rate"), 0.2);
    EXPECT_THAT(run.metric("l2.hit_impact")->reason, HasSubstr("--cpu"));
    EXPECT_THAT(run.reading("llc.load_misses")->remedy, HasSubstr("--cpu"));
    EXPECT_FALSE(run.metric("llc.miss_rate")->value);

    // Without a total to differ on, they still differ on the function that has its counts.
    const auto with_gap = evaluated("--config cfg", rows + "init,1,1,1,1,\n");
    EXPECT_DOUBLE_EQ(metric_value(with_gap, "l1d.miss_rate", "walk"), 0.2);
    EXPECT_FALSE(with_gap.metric("l2.hit_impact", "walk")->value);
}

TEST_F(EvalOfText, NeverTakesAnotherCpusNamesForThisMachines) {
    const Context zen{.catalog = Catalog{{}, {.vendor = "AuthenticAMD", .family = 0x19, .model = 0x61}, {}}};
    const auto cpu_for = [&](const std::string& saved) {
        write("saved", saved);
        return eval({.path = path("saved")}, zen).machine.cpu;
    };
    EXPECT_EQ(cpu_for("5 cycles\n"), "amd-zen4");
    EXPECT_EQ(cpu_for("5 ex_ret_instr\n6 ex_unlisted\n"), "amd-zen4");
    for (const std::string event : {"cpu_core/cycles/", "inst_retired.any", "no_cpu.has_this", "armv8_pmuv3_0/cycles/"})
        EXPECT_THAT(cpu_for("5 " + event), Not(StartsWith("amd"))) << event;
}

}  // namespace
}  // namespace countersign::testing
