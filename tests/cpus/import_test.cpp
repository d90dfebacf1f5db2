#include "support/shell.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

// The importers on small made-up files in each vendor's format.
namespace countersign::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

class Import : public ShellTest {
protected:
    /// Imports to cfg/cpus/new.yaml, which must pass `check`, and returns the report.
    std::string imported(const std::string& arguments) const {  // NOLINT(modernize-use-nodiscard)
        const ShellResult result =
            shell("mkdir -p cfg/cpus && countersign import " + arguments + " -o cfg/cpus/new.yaml");
        EXPECT_EQ(result.status, 0) << result.err;
        const ShellResult check = shell("countersign check cfg/cpus/new.yaml");
        EXPECT_EQ(check.status, 0) << check.out << check.err;
        return result.out;
    }
    [[nodiscard]] std::string yaml() const { return read_file(path("cfg/cpus/new.yaml")); }
    [[nodiscard]] countersign::Run evaluated(const std::string& options, const std::string& counts) const {
        write("counts.txt", counts);
        return run_of("countersign eval --config cfg --cpu new counts.txt -o run.json " + options);
    }

    void write_intel_files() const {
        write("intel/mapfile.csv",
              "Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name\n"
              "GenuineIntel-6-F1,V1,/NEW/events/new_core.json,core,,,\n"
              "GenuineIntel-6-F2-[012],V1,/NEW/events/new_core.json,core,,,\n"
              "GenuineIntel-6-F3,V1,/TWO/events/small_core.json,hybridcore,0x20,0x1,Atom\n"
              "GenuineIntel-6-F3,V1,/TWO/events/big_core.json,hybridcore,0x40,0x1,Core\n");
        write("intel/NEW/events/new_core.json", R"({"Header": {"Info": "A \"new\" CPU"}, "Events": [
 {"EventName": "CPU_CLK_UNHALTED.THREAD", "EventCode": "0x00", "UMask": "0x02", "Counter": "Fixed counter 1"},
 {"EventName": "TOPDOWN.SLOTS", "EventCode": "0x00", "UMask": "0x04", "Counter": "Fixed counter 3"},
 {"EventName": "MEM_LOAD_RETIRED.L3_MISS", "EventCode": "0xD1", "UMask": "0x20", "Counter": "0,1", "PEBS": "1"},
 {"EventName": "OCR.X", "EventCode": "0xB7, 0xBB", "UMask": "0x01", "MSRValue": "0x3F00000001", "Counter": "0,1,2,3"},
 {"EventName": "STALLS.ANY", "EventCode": "0xA3", "UMask": "0x04", "CounterMask": "12", "Invert": "1", "Counter": "0,1,2,3"},
 {"EventName": "BROKEN", "EventCode": "0xZZ"}]})");
        write("intel/NEW/events/new_metrics.json", R"({"Metrics": [
 {"MetricName": "Stalled", "LegacyName": "old", "UnitOfMeasure": "percent", "MetricGroup": "Mem;Default",
  "Events": [{"Name": "STALLS.ANY:c1", "Alias": "a"}, {"Name": "CPU_CLK_UNHALTED.THREAD", "Alias": "b"}],
  "Constants": [{"Name": "20", "Alias": "c"}], "Formula": "100 * a / b if ( a > = c ) else #NA",
  "Threshold": {"ThresholdMetrics": [{"Alias": "a", "Value": "old"}], "Formula": "a > 10"}},
 {"MetricName": "Retiring", "Events": [{"Name": "PERF_METRICS.RETIRING", "Alias": "a"}], "Formula": "a"},
 {"MetricName": "Bandwidth", "Events": [{"Name": "UNC_M.RD", "Alias": "a"}], "Formula": "64 * a / DURATIONTIMEINSECONDS"},
 {"MetricName": "Page_Faults", "Events": [{"Name": "UNC_F:filter1=0x4", "Alias": "a"}], "Formula": "2 * a"},
 {"MetricName": "Unbalanced", "Formula": "( 1 + 2"}]})");
    }
};

TEST_F(Import, IntelsFilesKeepEveryFieldAndListWhatDoesNotConvert) {
    write_intel_files();
    const std::string report = imported("intel intel/NEW/events/*.json");
    EXPECT_THAT(report, HasSubstr("not converted: event 'BROKEN'"));
    EXPECT_THAT(report, HasSubstr("not converted: metric 'Unbalanced'"));
    EXPECT_THAT(report, HasSubstr("only for eval: metric 'Bandwidth'"));
    for (const char* line :
         {"{vendor: GenuineIntel, family: 0x06, models: [0xf2], steppings: [0x00, 0x01, 0x02]}", "counters: 4\n",
          "CPU_CLK_UNHALTED.THREAD: {event: 0x3c, fixed: 1}", "OCR.X: {event: 0xb7, umask: 0x01, extra: 0x3f00000001}",
          "{event: 0xd1, umask: 0x20, counters: [0, 1], precise: true}", "cmask: 12, inv: true",
          "llc.load_misses: {count: MEM_LOAD_RETIRED.L3_MISS", "umask: 0x80, leader: TOPDOWN.SLOTS", "intel_Default:"})
        EXPECT_THAT(yaml(), HasSubstr(line));

    const auto run =
        evaluated("-s Mem -M Bandwidth", "50 stalls.any:c1\n200 cycles\n10 unc_m.rd\n2.0 seconds time elapsed\n");
    EXPECT_DOUBLE_EQ(metric_value(run, "Stalled"), 25);
    EXPECT_THAT(run.metric("Stalled")->notes, Contains(HasSubstr("threshold")));
    EXPECT_DOUBLE_EQ(metric_value(run, "Bandwidth"), 320);
    EXPECT_EQ(metric_value(evaluated("-M intel.Page_Faults", "4 UNC_F:filter1=0x4\n"), "intel.Page_Faults"), 8);
    EXPECT_EQ(metric_value(evaluated("-M Retiring", "9 topdown-retiring\n"), "Retiring"), 9);
}

TEST_F(Import, IntelsFormulasGetTheMachinesConstantsAndTypicalLatencies) {
    write("new/new_core.json", R"([{"EventName": "L2.HIT", "EventCode": "0xd1", "UMask": "0x02"}])");
    write("new/new_retire_latency.json", R"({"Data": {"L2.HIT": {"MIN": 1, "MAX": 90, "MEAN": 12.5}}})");
    write("new/new_metrics.json", R"json({"Metrics": [
 {"MetricName": "Ticks", "Category": "TMA", "Constants": [{"Name": "SYSTEM_TSC_FREQ", "Alias": "a"}], "Formula": "a"},
 {"MetricName": "Hertz", "Constants": [{"Name": "SYSTEM_TSC_FREQ", "Alias": "a"}], "Formula": "a"},
 {"MetricName": "Ticks_Per_Ms", "Events": [{"Name": "TSC", "Alias": "a"}], "Formula": "a / DURATIONTIMEINMILLISECONDS"},
 {"MetricName": "Shape", "Formula": "1000 * a + 100 * b + 10 * c + ( d if e else 0 )",
  "Constants": [{"Name": "SOCKET_COUNT", "Alias": "a"}, {"Name": "CORES_PER_SOCKET", "Alias": "b"},
   {"Name": "THREADS_PER_CORE", "Alias": "c"}, {"Name": "HYPERTHREADING_ON", "Alias": "e"},
   {"Name": "system.sockets[0].cpus.count * system.socket_count", "Alias": "d"}]},
 {"MetricName": "Hit_Cycles", "Formula": "a * min( b , 20 )",
  "Events": [{"Name": "L2.HIT", "Alias": "a"}, {"Name": "L2.HIT:retire_latency", "Alias": "b"}]},
 {"MetricName": "Sampled", "Events": [{"Name": "L3.HIT:retire_latency", "Alias": "a"}], "Formula": "a"},
 {"MetricName": "Per_Core", "Events": [{"Name": "L2.HIT:percore", "Alias": "a"}], "Formula": "a"},
 {"MetricName": "First_Socket", "Events": [{"Name": "UNC_C.TICKS", "Alias": "a"}], "Formula": "3 * a[0]"},
 {"MetricName": "Slots", "Events": [{"Name": "L2.HIT:perf_metrics", "Alias": "a"}], "Formula": "a"}]})json");
    const std::string report = imported("intel new");
    EXPECT_THAT(report, Not(HasSubstr("not converted:")));
    for (const char* name : {"Sampled", "Per_Core"})
        EXPECT_THAT(report, HasSubstr(fmt::format("only for eval: metric '{}'", name)));

    write("all.yaml", R"(set: all
metrics: [Ticks, Hertz, Ticks_Per_Ms, Shape, Hit_Cycles, First_Socket, Slots]
constants: {machine.tsc_frequency: 2000000000, machine.sockets: 3, machine.cores_per_socket: 4,
            machine.threads_per_core: 2, machine.smt: 1, machine.cpus: 24})");
    const auto run = evaluated("-s ./all.yaml", "8 l2.hit\n5 UNC_C.TICKS_0\n2.5 seconds time elapsed\n");
    for (const auto& [name, value] : {std::pair{"Ticks", 5e9},
                                      {"Hertz", 2e9},
                                      {"Ticks_Per_Ms", 2e6},
                                      {"Shape", 3444},
                                      {"Hit_Cycles", 100},
                                      {"First_Socket", 15},
                                      {"Slots", 8}})
        EXPECT_DOUBLE_EQ(metric_value(run, name), value) << name;
    EXPECT_THAT(run.metric("Hit_Cycles")->notes, Contains(HasSubstr("typical retire latencies")));
}

TEST_F(Import, IntelsRarerFieldsAndAThirdCoreTypeAreKept) {
    write("intel/mapfile.csv",
          "GenuineIntel-6-F4,V1,/THREE/events/big_core.json,hybridcore,0x40,0x1,Core\n"
          "GenuineIntel-6-F4,V1,/THREE/events/small_core.json,hybridcore,0x20,0x1,Atom\n"
          "GenuineIntel-6-F4,V1,/THREE/events/tiny_core.json,hybridcore,0x20,0x2,LowPower_Atom\n");
    write("intel/THREE/events/big_core.json", R"([
 {"EventName": "WIDE", "EventCode": "0x01", "UMask": "0x02", "UMaskExt": "0x03", "Counter": "0,1", "CounterHTOff": "0,1,2,3"},
 {"EventName": "FLAGS", "EventCode": "0x02", "EdgeDetect": "1", "AnyThread": "1", "Equal": "1", "TakenAlone": "1"},
 {"EventName": "SLOW", "EventCode": "0xcd", "UMask": "0x01", "MSRIndex": "0x3F6", "MSRValue": "0x20", "Precise": "1"}])");
    write("intel/THREE/events/small_core.json", R"([{"EventName": "A.B", "EventCode": "0x04", "Counter": "0"}])");
    write("intel/THREE/events/tiny_core.json", R"([{"EventName": "A.B", "EventCode": "0x05", "Counter": "0"}])");
    write("intel/THREE/events/three_uncore.json", R"([{"EventName": "UNC_X", "EventCode": "0x06"}])");
    imported("intel intel/THREE");
    for (const char* line : {"    counters: 2\n    counters_without_smt: 4\n", "WIDE: {event: 0x01, umask: 0x302}",
                             "FLAGS: {event: 0x02, edge: true, any: true, equal: true, alone: true}",
                             "SLOW: {event: 0xcd, umask: 0x01, extra: 0x20, precise: true, sampled_only: true}",
                             "  cpu_lowpower:\n    counters: 1\n    events:\n      A.B: {event: 0x05}\n"})
        EXPECT_THAT(yaml(), HasSubstr(line));
    EXPECT_THAT(yaml(), Not(HasSubstr("UNC_X")));
}

TEST_F(Import, StatUsesTheResultAtOnce) {
    REQUIRE_MOCK();
    write_intel_files();
    imported("intel intel/NEW/events/*.json");
    const auto run = run_of(
        "mock-intel --model 0xf1 -- countersign stat --config cfg -M r=llc.load_misses/cycles -o run.json -- true");
    EXPECT_EQ(run.machine.cpu, "new");
    EXPECT_DOUBLE_EQ(metric_value(run, "r"), 50.0 / 20000);
}

TEST_F(Import, OneFileOfAHybridCpuBringsTheOther) {
    write_intel_files();
    write("intel/TWO/events/big_core.json", R"([{"EventName": "A.B", "EventCode": "0x01", "Counter": "0,1"}])");
    write("intel/TWO/events/small_core.json", R"([{"EventName": "A.B", "EventCode": "0x02", "Counter": "0"}])");
    imported("intel intel/TWO/events/small_core.json");
    EXPECT_THAT(yaml(), HasSubstr("  cpu_core:\n    counters: 2\n    events:\n      A.B: {event: 0x01}\n"
                                  "  cpu_atom:\n    counters: 1\n    events:\n      A.B: {event: 0x02}\n"));
    EXPECT_THAT(shell("countersign import intel intel").err, HasSubstr("several CPUs"));
}

TEST_F(Import, TellsAHybridCpusCoreTypesApartWithoutAMapfile) {
    write("two/lake_big_core.json",
          R"([{"EventName": "TOPDOWN.SLOTS", "EventCode": "0", "UMask": "4", "Counter": "Fixed counter 3"},
 {"EventName": "CPU_CLK_UNHALTED.THREAD", "EventCode": "0", "UMask": "2", "Counter": "Fixed counter 1"},
 {"EventName": "LONGEST_LAT_CACHE.MISS", "EventCode": "0x2e", "UMask": "0x41"}])");
    write("two/lake_small_core.json",
          R"([{"EventName": "CPU_CLK_UNHALTED.CORE", "EventCode": "0", "UMask": "2", "Counter": "Fixed counter 1"},
 {"EventName": "LONGEST_LAT_CACHE.MISS", "EventCode": "0x2e", "UMask": "0x41"},
 {"EventName": "SECOND", "EventCode": "0xb7", "UMask": "0x01,0x02", "MSRIndex": "0x1a7", "MSRValue": "0x10"}])");
    EXPECT_THAT(imported("intel two"), HasSubstr("no 'match'"));
    EXPECT_THAT(yaml(), HasSubstr("SECOND: {event: 0xb7, umask: 0x02, extra: 0x10}"));
    const auto run = evaluated(
        "",
        "5 cpu_core/r3c/\n2 cpu_atom/CPU_CLK_UNHALTED.CORE/\n30 cpu_core/cache-misses/\n4 cpu_atom/cache-misses/\n");
    EXPECT_EQ(reading_value(run, "cycles"), 7);
    EXPECT_EQ(reading_value(run, "llc.misses"), 34);
}

TEST_F(Import, NarrowsAFolderForSeveralCpusToTheNamedOneAndRefusesOtherArchitectures) {
    write("arch/mapfile.csv", "0x410fd490,v1,both,core\n0x410fd4f0,v1,both,core\n0x004e[[:xdigit:]]{4},1,power,core\n");
    for (const std::string folder : {"both", "power"})
        write("arch/" + folder + "/all.json", R"([{"EventName": "X", "EventCode": "0x1e"}])");
    imported("perf arch/both --cpu arm-neoverse-v2");
    EXPECT_THAT(yaml(), HasSubstr("match: {implementer: 0x41, parts: [0xd4f]}"));
    EXPECT_THAT(shell("countersign import perf arch/power").err, HasSubstr("no x86 or Arm processor"));
}

TEST_F(Import, PerfsAmdFilesGetTheirModelsScalesAndPortableNames) {
    write("x86/mapfile.csv", "AuthenticAMD-48-[0-9A-F],v1,older,core\nAuthenticAMD-48-[[:xdigit:]]+,v1,newer,core\n");
    std::string fills;
    for (const int mask : {0x01, 0x02, 0x04, 0x08, 0x10, 0x40, 0x80})
        fills += fmt::format(
            R"({{"EventName": "ls_dmnd_fills_from_sys.m{0}", "EventCode": "0x43", "UMask": "{0:#x}"}},)", mask);
    write("x86/newer/all.json", '[' + fills + R"json(
 {"EventName": "ls_dmnd_fills_from_sys.all", "EventCode": "0x43", "UMask": "0xff"},
 {"EventName": "ls_not_halted_cyc", "EventCode": "0x76"}, {"EventName": "wide", "EventCode": "0x1a0", "UMask": "0x01"},
 {"EventName": "l3_misses", "EventCode": "0x04", "Unit": "L3PMC"},
 {"MetricName": "share", "MetricExpr": "d_ratio(cpu@wide\\,cmask\\=0x6@, ls_not_halted_cyc)", "ScaleUnit": "100%"},
 {"MetricName": "rest", "MetricExpr": "1 - share", "ScaleUnit": "100%", "MetricGroup": "Level1"},
 {"MetricName": "asks", "MetricExpr": "#num_dies"}, {"MetricName": "depends", "MetricExpr": "2 * asks"},
 {"MetricName": "loop", "MetricExpr": "loop + 1"}])json");
    const std::string report = imported("perf x86/newer");
    for (const char* name : {"asks", "depends", "loop"})
        EXPECT_THAT(report, HasSubstr(fmt::format("not converted: metric '{}'", name)));
    EXPECT_THAT(yaml(), HasSubstr("family: 0x30, models: [0x10-0xff]"));
    EXPECT_THAT(yaml(), Not(HasSubstr("l3_misses")));
    const auto run = evaluated("-s Level1 -e llc.load_misses", "25 r1060001a0\n100 r76\n7 rdc43\n");
    EXPECT_DOUBLE_EQ(metric_value(run, "rest"), 75);
    EXPECT_EQ(reading_value(run, "llc.load_misses"), 7);
}

TEST_F(Import, PerfsArmFilesTakeStandardEventsFromBesideTheMapfile) {
    write("arm64/mapfile.csv", "# MIDR,Version,File,Type\n0x00000000410fd0c0,v1,arm/n1,core\n");
    write("arm64/common.json",
          R"([{"EventName": "STALL_X", "EventCode": "0x4005"}, {"EventName": "UNUSED", "EventCode": "0x05"}])");
    write("arm64/arm/n1/all.json", R"([{"ArchStdEvent": "stall_x"}, {"ArchStdEvent": "NOWHERE"}])");
    EXPECT_THAT(imported("perf arm64/arm/n1"), HasSubstr("not converted: event 'NOWHERE'"));
    EXPECT_THAT(yaml(), HasSubstr("extends: arm-neoverse-n1\nmatch: {implementer: 0x41, parts: [0xd0c]}"));
    EXPECT_THAT(yaml(), HasSubstr("STALL_X: {event: 0x4005}"));
    EXPECT_THAT(yaml(), Not(HasSubstr("UNUSED")));
}

TEST_F(Import, LikwidsGroupsBecomeSetsAndFailMetricByMetric) {
    write("skylake/MINE.txt",
          "\ufeffSHORT My group\r\n\r\nEVENTSET\r\nFIXC1 CPU_CLK_UNHALTED_CORE\r\nPMC0\tMEM_LOAD_RETIRED_L3_MISS\r\n"
          "PMC1:EDGEDETECT ODD_STALLS\r\nMBOX0C0:STATE=0x3F CAS_RD\r\n\r\nMETRICS\r\nL3 miss ratio PMC0/FIXC1\r\n"
          "Stalls [M/s] 1.E-06*PMC1:EDGEDETECT/time\r\nTraffic MBOX0C0:STATE=0x3F*64\r\nOpen (PMC0\r\nTypo PMC7\r\n"
          "\r\nLONG\r\nFormulas: a = b\r\n");
    const std::string report = imported("likwid skylake");
    EXPECT_THAT(report, HasSubstr("not converted: metric 'mine.open'"));
    EXPECT_THAT(report, HasSubstr("not converted: metric 'mine.typo'"));
    EXPECT_THAT(report, HasSubstr("only for eval: metric 'mine.traffic'"));
    EXPECT_THAT(yaml(), HasSubstr("via: {likwid: \"ODD_STALLS:PMC1:EDGEDETECT\"}"));
    EXPECT_DOUBLE_EQ(metric_value(evaluated("-s MINE", "5 r20d1\n100 cycles\n"), "mine.l3_miss_ratio"), 0.05);

    write("table.txt",
          "EVENT_ODD 0x0E PMC2|PMC3\nDEFAULT_OPTIONS_ODD_STALLS "
          "EVENT_OPTION_THRESHOLD=0x1,EVENT_OPTION_INVERT=1\nUMASK_ODD_STALLS 0x01\n");
    imported("likwid skylake table.txt");
    EXPECT_DOUBLE_EQ(metric_value(evaluated("-s MINE", "6000000 r184010e\n2.0 seconds time elapsed\n"), "mine.stalls"),
                     3);
}

TEST_F(Import, MapsEachSmallCoresEventForLoadsThatMissTheLastLevel) {
    for (const auto& [name, code, mask] : {std::tuple{"MEM_LOAD_UOPS_L3_MISS_RETIRED.ALL", 0xd3, 0xff},
                                           {"MEM_LOAD_UOPS_L3_MISS_RETIRED.LOCAL_DRAM", 0xd3, 0x01},
                                           {"MEM_LOAD_UOPS_MISC_RETIRED.LOCAL_DRAM", 0xd4, 0x02}}) {
        write("small_core.json",
              fmt::format(R"([{{"EventName": "{}", "EventCode": "{}", "UMask": "{}"}}])", name, code, mask));
        EXPECT_THAT(imported("intel small_core.json"), Not(HasSubstr("llc.load_misses")));
        EXPECT_THAT(yaml(), HasSubstr(fmt::format("llc.load_misses: {{count: {},", name)));
    }
}

TEST_F(Import, SaysWhichLoadMissesItCannotMap) {
    write_intel_files();
    const std::string report = imported("intel intel/NEW/events/*.json");
    EXPECT_THAT(report, HasSubstr("note: l1d.load_misses is unavailable: no event"));
    EXPECT_THAT(report, Not(HasSubstr("llc.load_misses")));

    write("intel/TWO/events/big_core.json",
          R"([{"EventName": "MEM_LOAD_RETIRED.L3_MISS", "EventCode": "0xd1", "UMask": "0x20"}])");
    write("intel/TWO/events/small_core.json", R"([{"EventName": "A.B", "EventCode": "0x02"}])");
    const std::string hybrid = imported("intel intel/TWO");
    EXPECT_THAT(hybrid, HasSubstr("llc.load_misses is unavailable on cpu_atom"));
    EXPECT_THAT(hybrid, Not(HasSubstr("llc.load_misses is unavailable on cpu_core")));
}

TEST_F(Import, WorksOutTopDownWhereIntelHasNoMetrics) {
    write("big_core.json",
          R"([{"EventName": "TOPDOWN.SLOTS", "EventCode": "0", "UMask": "4", "Counter": "Fixed counter 3"}])");
    imported("intel big_core.json");
    auto run = evaluated("-s topdown",
                         "40 topdown-retiring\n10 topdown-bad-spec\n20 topdown-fe-bound\n130 topdown-be-bound\n");
    EXPECT_DOUBLE_EQ(metric_value(run, "Retiring"), 20);
    EXPECT_DOUBLE_EQ(metric_value(run, "Backend_Bound"), 65);

    write("small_core.json", R"([{"EventName": "TOPDOWN_BE_BOUND.ALL", "EventCode": "0xa4", "UMask": "2"},
 {"EventName": "TOPDOWN_BAD_SPECULATION.ALL", "EventCode": "0", "UMask": "5", "Counter": "Fixed counter 4"},
 {"EventName": "TOPDOWN_FE_BOUND.ALL", "EventCode": "0", "UMask": "6", "Counter": "Fixed counter 5"},
 {"EventName": "TOPDOWN_RETIRING.ALL", "EventCode": "0", "UMask": "7", "Counter": "Fixed counter 6"}])");
    imported("intel small_core.json");
    run = evaluated("-s topdown", "40 r2c2\n10 r73\n20 r19c\n130 r2a4\n");
    EXPECT_DOUBLE_EQ(metric_value(run, "Bad_Speculation"), 5);
    EXPECT_DOUBLE_EQ(metric_value(run, "Frontend_Bound"), 10);
}

TEST_F(Import, AnswersPerfsQuestionsAboutAnArmCore) {
    write("arm64/mapfile.csv", "0x410fd490,v1,both,core\n0x410fd4f0,v1,both,core\n");
    write("arm64/both/all.json",
          R"json([{"EventName": "STALLED", "EventCode": "0x3f"}, {"MetricName": "retiring", "MetricExpr":
 "1 - (STALLED if (strcmp_cpuid_str(0x410fd493) | strcmp_cpuid_str(0x410fd490) ^ 1) else STALLED - CPU_CYCLES) / (CPU_CYCLES * #slots)"}])json");
    const auto retiring = [&](const std::string& base) {
        imported("perf arm64/both --cpu " + base);
        return metric_value(evaluated("-M retiring", "400 r3f\n100 cycles\n"), "retiring");
    };
    EXPECT_DOUBLE_EQ(retiring("arm-neoverse-v2"), 1 - 400.0 / 800);
    EXPECT_DOUBLE_EQ(retiring("arm-neoverse-n2"), 1 - 300.0 / 500);
    EXPECT_THAT(yaml(), HasSubstr("match: {implementer: [0x41, 0x6d], parts: [0xd49]}"));
    write(
        "cfg/cpus/r0p3.yaml",
        "cpu: r0p3\nextends: arm-neoverse-n2\nmatch: {implementer: 0x41, parts: [0xd49]}\nconstants: {revision: 3}\n");
    EXPECT_DOUBLE_EQ(retiring("r0p3 --config cfg"), 1 - 400.0 / 500);
    shell("rm cfg/cpus/r0p3.yaml");

    // The two cores differ in their slots, so one file cannot serve both.
    EXPECT_THAT(imported("perf arm64/both"), HasSubstr("import again with --cpu arm-neoverse-"));
    EXPECT_NE(yaml().find("0xd49") == std::string::npos, yaml().find("0xd4f") == std::string::npos);
}

TEST_F(Import, TakesFromAVendorsGenericFileNeitherItsMatchNorEventsThatTheCoreLacks) {
    write("arm64/mapfile.csv", "0x410fdff0,v1,new,core\n");
    write("arm64/new/all.json", R"([{"EventName": "L1D_CACHE_REFILL_RD", "EventCode": "0x42"}])");
    EXPECT_THAT(imported("perf arm64/new"), HasSubstr("llc.load_misses is unavailable: the imported files list no"));
    EXPECT_THAT(yaml(), HasSubstr("extends: arm-generic\nmatch: {implementer: 0x41, parts: [0xdff]}"));
    EXPECT_THAT(yaml(), HasSubstr("l1d.load_misses: {count: L1D_CACHE_REFILL_RD"));

    write("lone_core.json", R"([{"EventName": "A.B", "EventCode": "0x02"}])");
    EXPECT_THAT(imported("intel lone_core.json --cpu intel-generic"), HasSubstr("no 'match'"));
}

TEST_F(Import, LikwidsTopDownCountersAreSharesOfTheSlots) {
    write("SPR/TMA.txt",
          "EVENTSET\nFIXC3 TOPDOWN_SLOTS\nTMA0 RETIRING\nTMA7 MEM_BOUND\nMETRICS\nSlots FIXC3\n"
          "Retiring [%] TMA0*100\nMemory [%] TMA7*100\n");
    EXPECT_THAT(imported("likwid SPR"), Not(HasSubstr("uncore")));
    const auto run = evaluated("-s TMA", "200 r400\n50 r8000\n20 r8700\n");
    EXPECT_DOUBLE_EQ(metric_value(run, "tma.slots"), 200);
    EXPECT_DOUBLE_EQ(metric_value(run, "tma.retiring"), 25);
    EXPECT_DOUBLE_EQ(metric_value(run, "tma.memory"), 10);
}

TEST_F(Import, RefusesWhatItCannotReadAndKeepsTheEarlierFile) {
    write("out.yaml", "cpu: earlier\n");
    write("cut.json", "{\"Events\": [\n{");
    write("deep.json", std::string(100000, '[') + std::string(100000, ']'));
    write("empty.json", "[]");
    for (const auto& [arguments, message] : {std::pair{"intel cut.json", "line 2"},
                                             {"perf deep.json", "nested"},
                                             {"intel empty.json", "nothing"},
                                             {"likwid cut.json", "EVENTSET"},
                                             {"intel absent", "absent"},
                                             {"papi cut.json", "no format"}}) {
        const ShellResult result = shell(fmt::format("countersign import {} -o out.yaml", arguments));
        EXPECT_EQ(result.status, 125) << arguments;
        EXPECT_THAT(result.err, HasSubstr(message));
    }
    EXPECT_EQ(read_file(path("out.yaml")), "cpu: earlier\n");
}

}  // namespace
}  // namespace countersign::testing
