#include "support/shell.hpp"

#include <countersign/plugin.hpp>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

namespace countersign::testing {
namespace {

using ::testing::HasSubstr;

/// The counts in `text`, as "[REGION:]EVENT=VALUE[@SHARE]", with "-" for one that is unavailable.
std::string loaded(std::string_view text) {
    static const Plugins plugins;
    static const ScratchFolder folder;
    const std::string file = folder.path() + "/saved";
    OutputFile{file}.write(text);
    std::string listing;
    for (const SavedCount& count : plugins.backend("vtune").load(file)) {
        listing +=
            fmt::format("{}{}{}=", listing.empty() ? "" : " ", count.region ? *count.region + ':' : "", count.event);
        listing += count.value.value ? fmt::format("{}", *count.value.value) : "-";
        if (count.value.quality == Quality::scaled) listing += fmt::format("@{:.3}", *count.value.running_share);
    }
    return listing;
}

std::string refusal_of(std::string_view text) {
    try {
        return "accepted as " + loaded(text);
    } catch (const Error& error) {
        return error.what();
    }
}

TEST(PerfText, ReadsCountsTimesSharesAndGapsButNotTheProgramsOutput) {
    EXPECT_EQ(loaded(R"(42 apples
 Performance counter stats for './app' (2 runs):

              1.50 msec task-clock            #    0.012 CPUs utilized    ( +-  4.87% )
         1,600,000      cycles:u              #    1.045 GHz   ( +-  1.22% )  (50.00%)
           800,000      instructions          #    0.50  insn per cycle
                                              #    0.25  stalled cycles per insn  (25.00%)
     <not counted>      branches                                              (0.00%)
   <not supported>      LLC-load-misses

          0.125 +- 0.001 seconds time elapsed  ( +-  0.58% )

       0.002391000 seconds user
7 pears
)"),
              "task-clock=1500000 cycles:u=1600000@0.5 instructions=800000@0.25 branches=- LLC-load-misses=- "
              "duration_time=125000000");
}

TEST(PerfText, LetsAnyNumberSettleTheSeparators) {
    EXPECT_EQ(loaded("1.234 cycles\n0,5 seconds time elapsed\n"), "cycles=1234 duration_time=500000000");
    EXPECT_EQ(loaded("1,234 cycles # 0.5 GHz\n"), "cycles=1234");
    EXPECT_EQ(loaded("1,234 cycles\n12,34,567 instructions\n"), "cycles=1234 instructions=1234567");
    EXPECT_EQ(loaded("1 234 567      cycles\n1\u202f000 branches\n2'000 r412e\n"),
              "cycles=1234567 branches=1000 r412e=2000");
}

TEST(PerfText, RefusesByNameWhatNothingSettlesOrWhatContradicts) {
    EXPECT_THAT(refusal_of("12 branches\n1,234 cycles\n"), HasSubstr("saved:2: '1,234' is ambiguous"));
    EXPECT_THAT(refusal_of("1,234,567 cycles\n1.234.567 branches\n"), HasSubstr("'1,234,567' on line 1"));
    EXPECT_THAT(refusal_of("Performance counter stats for 'x':\n12x4 cycles\n"),
                HasSubstr("saved:2: expected a count"));
    EXPECT_THAT(refusal_of("hello\n"), HasSubstr("holds no counts"));
}

TEST(PerfText, AddsUpThreadsWhateverTheirNames) {
    EXPECT_EQ(loaded("Performance counter stats for process id '7':\n  Web Content-7    1 cycles\n GC Thread#0-8   20 "
                     "cycles  # 1.0 GHz\n"
                     "(sd-pam)-9   300 cycles\nS3 upload-10   4000 cycles\n"),
              "cycles=4321");
}

TEST(PerfText, FindsAnIntervalsRunningShareAfterItsLastDerivedMetric) {
    EXPECT_EQ(loaded("#   time  counts unit events\n 0.100257882    800   instructions  #  0.50  insn per cycle\n"
                     " 0.100257882         #  0.25  stalled cycles per insn  (25.00%)\n"),
              "instructions=800@0.25 duration_time=100257882");
    EXPECT_THAT(refusal_of("0.100257882   800 cycles\n0.200257882   90\n"), HasSubstr("saved:2: expected a count"));
}

TEST(PerfText, SkipsTheTableOfRunsAndReadsTextPastedFromAWebPage) {
    EXPECT_EQ(loaded("Performance counter stats for 'x' (2 runs):\n\u00a0 7\u00a0\u00a0cycles\n# Table of individual "
                     "measurements:\n"
                     "0.25 (-0.25) #\n0.75 (+0.25) ####\n# Final result:\n0.500000000 +- 0.250000000 seconds time "
                     "elapsed  ( +- 50.00% )\n"),
              "cycles=7 duration_time=500000000");
}

TEST(PerfSeparated, SkipsFurtherDerivedMetricsAndReadsTimesThatASpreadsheetShortened) {
    EXPECT_EQ(
        loaded("0.5,CPU0,8,,instructions,5,100.00,0.5,insn per cycle\n0.5,CPU0,,,,,,0.25,stalled cycles per insn\n"
               "1.000257882,CPU0,1,,instructions,5,100.00,,\n"),
        "instructions=9 duration_time=1000257882");
}

TEST(PerfSeparated, ReadsUnquotedCommasInEventsAndInNumbers) {
    EXPECT_EQ(loaded("# started on Fri\n\n4050,,cpu/event=0xd1,umask=0x20/u,1358807,75.00,2.981,M/sec\n"
                     "<not supported>,,cycles,0,100.00,,\n,,,,,0.5,stalled cycles per insn\n"),
              "cpu/event=0xd1,umask=0x20/u=4050@0.75 cycles=-");
    EXPECT_EQ(
        loaded("1,36,msec,task-clock,3,64%,1358807,100,00,0,011,CPUs utilized\n500,,cycles,1,25%,13588,12,50,,\n"),
        "task-clock=1360000 cycles=500@0.125");
    EXPECT_EQ(loaded("1,70;msec;task-clock;3,64%;1702648;100,00;0,014;CPUs utilized\n"), "task-clock=1700000");
}

TEST(PerfSeparated, LetsColumnsDifferInTheirDecimalMarkUnlessThatLeavesACountInDoubt) {
    EXPECT_EQ(loaded("23.53;msec;task-clock;9;50,00\n"), "task-clock=23530000@0.5");
    EXPECT_THAT(refusal_of("23.53;msec;task-clock;9;50,00\n5.205;;faults;9;50,00\n"),
                HasSubstr("saved:2: '23.53' on line 1 needs '.'"));
}

TEST(PerfSeparated, RefusesALineThatIsCutOrDamaged) {
    EXPECT_THAT(refusal_of("5,,cycles,9,100.00,,\n77,\n"), HasSubstr("saved:2: expected a count"));
    EXPECT_THAT(refusal_of("CPU0,5,,cycles,9,100.00,,\nCPU1,77\n"), HasSubstr("saved:2: expected a count"));
    EXPECT_THAT(refusal_of("5,,cycles,9,100.00,,\n-7,,branches,9,100.00,,\n"),
                HasSubstr("saved:2: '-7' is not a count"));
    EXPECT_THAT(refusal_of("5,,cycles,9,100.00,,\n#DIV/0!,,branches,9,100.00,,\n"), HasSubstr("saved:2: "));
    EXPECT_THAT(refusal_of("19.08,min,task-clock,9,100.00,,\n"), HasSubstr("saved:1: 'min' is no unit of time"));
}

TEST(PerfSeparated, RefusesAFirstIntervalWhoseTimeIsDamaged) {
    const std::string rest = ",5,,cycles,9,100.00\n1.0,6,,cycles,9,100.00\n";
    EXPECT_THAT(refusal_of("n/a" + rest), HasSubstr("saved:1: expected a count"));
    EXPECT_THAT(refusal_of(rest), HasSubstr("saved:1: this row has no time"));
}

TEST(PerfTotals, AddUpIntervalsAndCpusButNotRepeatsOrWallTime) {
    EXPECT_EQ(loaded("  0.100257882,CPU0,10,,cycles,5,100.00,,\n  0.100257882,CPU1,20,,cycles,5,100.00,,\n"
                     "  0.200257882,CPU0,<not counted>,,cycles,0,100.00,,\n  0.200257882,CPU1,4,,cycles,5,100.00,,\n"),
              "cycles=34 duration_time=200257882");
    EXPECT_EQ(loaded("S0 2 10 cycles\nS0 1 7 ns duration_time\nS1 2 30 cycles\nS1 1 7 ns duration_time\n"),
              "cycles=40 duration_time=7");
    EXPECT_EQ(loaded("app-12,10,,cycles,5,100.00\napp-13,5,,cycles,5,100.00\n"), "cycles=15");
    EXPECT_EQ(loaded("0.100257882,10,,cycles,5,100.00\nsummary,10,,cycles,5,100.00\n"), "cycles=10");
    EXPECT_EQ(loaded("10,,cycles,5,100.00\n11,,cycles,5,100.00\n"), "cycles=10 cycles=11");
}

TEST(PerfTotals, AreUnavailableIfAnIntervalLostItsTurn) {
    EXPECT_EQ(loaded("0.100257882,10,,cycles,5,50.00\n0.200257882,<not counted>,,cycles,0,0.00\n"),
              "cycles=- duration_time=200257882");
}

TEST(PerfTotals, OfAHybridCpuAreScaledBackToEachCoreTypesTime) {
    EXPECT_EQ(loaded("1000 cpu_core/cycles/ (75.00%)\n800 cpu_atom/cycles/ (25.00%)\n"),
              "cpu_core/cycles/=750@1 cpu_atom/cycles/=200@1");
    EXPECT_EQ(loaded("1000 cpu_core/cycles/\n<not counted> cpu_atom/cycles/ (0.00%)\n"),
              "cpu_core/cycles/=1000 cpu_atom/cycles/=0");
    EXPECT_EQ(loaded("1000 cpu_core/cycles/\n800 cpu_atom/cycles/\n"), "cpu_core/cycles/=1000 cpu_atom/cycles/=800");
}

constexpr std::string_view of_a_task = " Performance counter stats for './app':\n";

TEST(PerfHybrid, UndoesEachScalingWhenThreadsTakeTheSharesPast100Percent) {
    const std::string right = "cpu_atom/cycles/=420@1 cpu_core/cycles/=1200@1";
    EXPECT_EQ(loaded(std::string{of_a_task} + "1000 cpu_atom/cycles/ (42.00%)\n2000 cpu_core/cycles/ (60.00%)\n"),
              right);
    EXPECT_EQ(loaded("1000 cycles [cpu_atom] (42.00%)\n2000 cycles [cpu_core] (60.00%)\n"), right);
    EXPECT_EQ(loaded("1000,,cpu_atom/cycles/,420,42.00,,\n2000,,cpu_core/cycles/,600,60.00,,\n"), right);
    EXPECT_EQ(loaded(R"({"counter-value" : "1000", "event" : "cpu_atom/cycles/", "pcnt-running" : 42.00}
{"counter-value" : "2000", "event" : "cpu_core/cycles/", "pcnt-running" : 60.00})"),
              right);
}

TEST(PerfHybrid, ScalesBackEachIntervalAndThreadByItsOwnShares) {
    const auto two_stretches = [](const std::string& first, const std::string& second) {
        return loaded(first + ",1000,,cpu_core/cycles/,90,90.00\n" + first + ",100,,cpu_atom/cycles/,10,10.00\n" +
                      second + ",<not counted>,,cpu_core/cycles/,0,0.00\n" + second +
                      ",50,,cpu_atom/cycles/,100,100.00\n");
    };
    EXPECT_EQ(two_stretches("0.5", "1.0"), "cpu_core/cycles/=900@1 cpu_atom/cycles/=60@1 duration_time=1000000000");
    EXPECT_EQ(two_stretches("app-7", "app-8"), "cpu_core/cycles/=900@1 cpu_atom/cycles/=60@1");
}

TEST(PerfHybrid, KeepsAppendedRunsApart) {
    EXPECT_EQ(loaded(fmt::format("{0}100 cpu_core/cycles/ (90.00%)\n100 cpu_atom/cycles/ (10.00%)\n"
                                 "{0}100 cpu_core/branches/ (20.00%)\n100 cpu_atom/branches/ (80.00%)\n",
                                 of_a_task)),
              "cpu_core/cycles/=90@1 cpu_atom/cycles/=10@1 cpu_core/branches/=20@1 cpu_atom/branches/=80@1");
}

TEST(PerfHybrid, LeavesMultiplexedCountsOfWholeCpusAsTheyAre) {
    const std::string right = "cpu_core/cycles/=1000@0.4 cpu_atom/cycles/=800@0.5";
    for (const std::string subject : {"'system wide'", "'CPU(s) 0-23'"})
        EXPECT_EQ(loaded("Performance counter stats for " + subject +
                         ":\n1000 cpu_core/cycles/ (40.00%)\n800 cpu_atom/cycles/ (50.00%)\n"),
                  right);
    EXPECT_EQ(loaded("S0,16,1000,,cpu_core/cycles/,40,40.00\nS0,8,800,,cpu_atom/cycles/,50,50.00\n"), right);
    EXPECT_EQ(loaded("CPU0,1000,,cpu_core/cycles/,40,40.00\nCPU0,<not counted>,,cpu_atom/cycles/,0,100.00\n"
                     "CPU16,800,,cpu_atom/cycles/,50,50.00\n"),
              right);
    EXPECT_EQ(loaded("S0,16,1000,,cpu_core/cycles/,40,100.00\nS0,8,<not counted>,,cpu_atom/cycles/,0,0.00\n"),
              "cpu_core/cycles/=1000 cpu_atom/cycles/=-");
}

TEST(PerfHybrid, TellsATaskFromWholeCpusByTheClock) {
    // Each type was enabled for 1,000 ns: all of a task's time, or half of that of two CPUs.
    const std::string rows = "1000,,cpu_core/cycles/,500,50.00\n800,,cpu_atom/cycles/,500,50.00\n";
    EXPECT_EQ(loaded(rows + "1000,,task-clock,1000,100.00\n"),
              "cpu_core/cycles/=500@1 cpu_atom/cycles/=400@1 task-clock=1000");
    EXPECT_EQ(loaded(rows + "2000,,task-clock,2000,100.00\n"),
              "cpu_core/cycles/=1000@0.5 cpu_atom/cycles/=800@0.5 task-clock=2000");
    EXPECT_THAT(loaded("0.5  9 cpu-clock\n0.5  1000 cpu_core/cycles/ (50.00%)\n0.5  800 cpu_atom/cycles/ (50.00%)\n"),
                HasSubstr("cpu_core/cycles/=1000@0.5"));
}

TEST(PerfHybrid, TakesTheDigitsThatSharesLostFromTheRunningTimes) {
    EXPECT_EQ(loaded("1000,,cpu_atom/cycles/,8,0.00\n2000,,cpu_core/cycles/,992,99.00\n"),
              "cpu_atom/cycles/=8@0.99 cpu_core/cycles/=1984@0.99");
}

TEST(PerfHybrid, TakesATypeThatNeverRanForZeroOnlyIfTheOthersAccountForTheRun) {
    const std::string rows = "<not counted> cpu_atom/cycles/ (0.00%)\n1000 cpu_core/cycles/ (60.00%)\n";
    EXPECT_EQ(loaded(rows), "cpu_atom/cycles/=- cpu_core/cycles/=1000@0.6");
    EXPECT_EQ(loaded(rows + "70 cpu_core/branches/ (40.00%)\n"),
              "cpu_atom/cycles/=0@0.6 cpu_core/cycles/=1000@0.6 cpu_core/branches/=70@0.4");
}

TEST(PerfTotals, AreUnavailableIfTheLastIntervalIsCutShort) {
    EXPECT_EQ(loaded("0.5,10,,cycles,5,100.00\n0.5,7,,branches,5,100.00\n1.0,10,,cycles,5,100.00\n"),
              "cycles=20 branches=- duration_time=1000000000");
}

TEST(PerfJson, ReadsLinesArraysAndALocalesCommas) {
    EXPECT_EQ(loaded(R"({"counter-value" : "1600,000000", "unit" : "", "event" : "cycles", "pcnt-running" : 50,00}
{"metric-value" : 1,5, "metric-unit" : "GHz"}
{"counter-value" : "<not counted>", "unit" : "", "event" : "branches", "pcnt-running" : 0,00, 
)"),
              "cycles=1600@0.5 branches=-");
    EXPECT_EQ(
        loaded("[\n {\n  \"counter-value\": \"2.5\",\n  \"unit\": \"msec\",\n  \"event\": \"task-clock\"\n }\n]\n"),
        "task-clock=2500000");
    EXPECT_EQ(loaded(R"([{"counter-value":"1","event":"a"},{"counter-value":2,"event-runtime":5,"event":"b"}])"),
              "a=1 b=2");
    EXPECT_EQ(loaded(R"({"counter-value" : "3", "event" : "a", "variance" : -nan, "metric-value" : inf, })"), "a=3");
    EXPECT_THAT(refusal_of(R"({"counter-value" : "3", "event" : "a", "pcnt-running" : null})"),
                HasSubstr("is no number"));
    EXPECT_THAT(refusal_of("{\"counter-value\" : \"16\", \"ev"), HasSubstr("saved:1: this is not a whole JSON object"));
}

TEST(VtuneReport, GivesEachFunctionAndTheirSumAndIgnoresSampleCounts) {
    EXPECT_EQ(loaded("vtune: Executing actions 100 % done\n"
                     "Function,Hardware Event Sample Count:A_B.C,Hardware Event Count:A_B.C:Self,Module\n"
                     "\"f<1, \"\"2\"\">\",1,10,app\ng<int, int>(a, b),2,20,app\ninit,1,1,app\ninit,1,2,libc\n"),
              "A_B.C=33 f<1, \"2\">:A_B.C=10 g<int, int>(a, b):A_B.C=20 init (app):A_B.C=1 init (libc):A_B.C=2");
}

TEST(VtuneReport, TellsARowOfTotalsFromAFunctionCalledTotal) {
    const std::string rows = "Function\tHardware Event Count:X\tModule\nf\t10\tapp\ng\t20\tapp\n";
    EXPECT_EQ(loaded(rows + "Total\t30\t\n"), "X=30 f:X=10 g:X=20");
    EXPECT_EQ(loaded(rows + "total\t50\tapp\n"), "X=80 f:X=10 g:X=20 total:X=50");
}

TEST(VtuneReport, MakesAnEmptyCellAndItsTotalUnavailable) {
    EXPECT_EQ(loaded("Function;Hardware Event Count:X;Hardware Event Count:Y\nf;1;\ng;2;3\n"),
              "X=3 Y=- f:X=1 f:Y=- g:X=2 g:Y=3");
}

TEST(VtuneReport, TellsAFunctionWithoutCountsFromUnitsAndRemarks) {
    const std::string rows = "Function,Hardware Event Count:A B.C,Module\n,-,\n\"f\ng\",1,app\nSaved on Friday,,\n";
    EXPECT_EQ(loaded(rows), "A_B.C=1 f g:A_B.C=1");
    EXPECT_EQ(loaded(rows + "h,,app\n"), "A_B.C=- f g:A_B.C=1 h:A_B.C=-");
}

TEST(VtuneReport, ReadsTheSummaryAndTheTextFormat) {
    EXPECT_EQ(loaded("Hierarchy Level,Metric Name,Metric Value\n0,Elapsed Time,1.5\n"
                     "1,Hardware Event Type,Hardware Event Count,Hardware Event Sample Count,Events Per Sample\n"
                     "1,A_B.C,4000006,2,2000003\n0,Collection and Platform Info,\n1,Logical CPU Count,8\n"),
              "A_B.C=4000006");
    EXPECT_EQ(loaded("Function  Hardware Event Count:X (K)  Module\n--------  --------------------------  ------\n"
                     "main                       1,234,567  app\n"),
              "X=1234567000 main:X=1234567000");
}

TEST(VtuneReport, IsTheSameWithProgressLinesAnywhere) {
    const std::vector<std::vector<std::string>> reports{
        {"Hardware Event Type  Hardware Event Count", "-------------------  --------------------",
         "A_B.C                                  80", "D_E.F                                  40"},
        {"Hardware Event Type,Hardware Event Count", "A_B.C,80", "D_E.F,40"}};
    for (const std::vector<std::string>& lines : reports)
        for (const std::string progress :
             {"vtune: Executing actions 100 % done\n", "amplxe: Warning: Cannot locate file `a,1', so 2 are left\n",
              "vtune: Executing actions  0 %      \rvtune: Executing actions 75 % Generating a report      "})
            for (std::size_t place = 0; place <= lines.size(); ++place) {
                std::string text;
                for (std::size_t i = 0; i <= lines.size(); ++i)
                    text += (i == place ? progress : "") + (i < lines.size() ? lines[i] + '\n' : "");
                EXPECT_EQ(loaded(text), "A_B.C=80 D_E.F=40") << text;
            }
}

TEST(VtuneReport, GivesEachFunctionACountOnEveryCoreType) {
    EXPECT_EQ(loaded("Core Type,Function,Hardware Event Count:X\nP-Core,f,10\nE-Core,f,2\nP-Core,g,30\n,Total,42\n"),
              "cpu_atom/X/=2 cpu_core/X/=40 f:cpu_atom/X/=2 f:cpu_core/X/=10 g:cpu_atom/X/=0 g:cpu_core/X/=30");
    EXPECT_EQ(loaded("Core Type,Hardware Event Count:X\nP-Core,5\nLPE-Core,5\n"), "cpu_core/X/=5 cpu_lowpower/X/=5");
}

TEST(VtuneReport, CountsRowsOfAnUnknownCoreTypeInTheWhole) {
    EXPECT_EQ(loaded("Hardware Event Type,Core Type,Hardware Event Count\nX,P-Core,10\nX,[Unknown],3\nY,[Unknown],0\n"),
              "X=13 cpu_core/X/=10 Y=0");
}

TEST(VtuneReport, TakesNeitherOfTwoCountsOfAnEventForTheWhole) {
    EXPECT_EQ(loaded("Hardware Event Type,Hardware Event Count\nX,10\nY,5\nX,90\nY,5\n"), "X=- Y=5");
}

TEST(VtuneReport, ReadsTheColumnsOfHotspotsForEachCoreTypeButNotTheirInclusiveCounts) {
    EXPECT_EQ(loaded("Function Stack;Instructions Retired:Total;Instructions Retired:Self;"
                     "Clockticks:Efficient-core (E-core):Self\nmain;100.0%;7;9\n"),
              "INST_RETIRED.ANY=7 cpu_atom/CPU_CLK_UNHALTED.THREAD/=9 main:INST_RETIRED.ANY=7 "
              "main:cpu_atom/CPU_CLK_UNHALTED.THREAD/=9");
}

TEST(VtuneReport, DoesNotCountTheCallersUnderAnExpandedRowAgain) {
    EXPECT_EQ(loaded("\"Function / Call Stack\",\"Clockticks\"\n\"f\",\"10\"\n\" main\",\"10\"\n\"g\",\"5\"\n"),
              "CPU_CLK_UNHALTED.THREAD=15 f:CPU_CLK_UNHALTED.THREAD=10 g:CPU_CLK_UNHALTED.THREAD=5");
}

TEST(VtuneReport, TakesNoLineOfASummaryOrOfAProgramForTheHeaderOfHotspots) {
    EXPECT_EQ(loaded("1,Instructions Retired,0\n1,Hardware Event Type,Hardware Event Count\n1,A_B.C,40\n"), "A_B.C=40");
    EXPECT_EQ(loaded("done, instructions retired\n5 cycles\n"), "cycles=5");
}

TEST(VtuneReport, RefusesShiftedCellsAndSampleCountsAlone) {
    EXPECT_THAT(refusal_of("Function,Hardware Event Count:X\nf,1,234\n"), HasSubstr("saved:2: this row has 3 cells"));
    EXPECT_THAT(refusal_of("Function,Hardware Event Count:X,Hardware Event Count:Y\nf,1\n"),
                HasSubstr("saved:2: this row has 2 cells"));
    EXPECT_THAT(refusal_of("Function,Hardware Event Sample Count:A_B.C\nf,1\n"), HasSubstr("these are sample counts"));
}

TEST(VtuneReport, IsRefusedPastTheStatedNumberOfRows) {
    std::string report = "Function,Hardware Event Count:X\n";
    for (int row = 0; row <= 100'000; ++row) report += "f,1\n";
    EXPECT_THAT(refusal_of(report), HasSubstr("saved:100002: the report has more than 100000 rows"));
}

TEST(SavedCounts, AreTheSameWithAnyByteOrderMarkAndLineEnd) {
    std::string utf16 = "\xff\xfe";
    for (const char letter : std::string{"5 cycles\r\n6 branches\r\n"}) utf16 += {letter, '\0'};
    for (const std::string& text : {utf16, std::string{"\ufeff5 cycles\r6 branches"}})
        EXPECT_EQ(loaded(text), "cycles=5 branches=6");
}

TEST(SavedCounts, AreTheSameWithATerminalsColours) {
    EXPECT_EQ(loaded("\x1b[1;32m5\x1b[m cycles (\x1b[31m50.00%\x1b[0m)\n"), "cycles=5@0.5");
}

RC_GTEST_PROP(SavedCounts, AreReadBackFromAnyLocalesSpelling, (std::uint32_t count, bool comma_is_decimal)) {
    const std::string separator = *rc::gen::element<std::string>(comma_is_decimal ? "." : ",", " ", "\u00a0", "'", "");
    std::string digits = std::to_string(count);
    for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(static_cast<std::size_t>(at), separator);
    RC_ASSERT(loaded(digits + "      cycles\n" + (comma_is_decimal ? "2,50" : "2.50") + " msec task-clock\n") ==
              fmt::format("cycles={} task-clock=2500000", count));
}

RC_GTEST_PROP(SavedCounts, AreReadOrRefusedWithTheFilesName, ()) {
    const auto pieces = *rc::gen::container<std::vector<std::string>>(rc::gen::element<std::string>(
        "Function", "Hardware Event Count:X", "Hardware Event Type", "Count", "Total", ",", ",", ";", "\t", " ", "\n",
        "\n", "\"", "1", "234", ".", "-", "---", "(", "%)", "<not counted>", "cycles", "S0", "CPU1", "0.100257882",
        "summary", "{", "}", "+-", "/", "\"counter-value\":", "#", "Performance counter stats"));
    std::string text;
    for (const std::string& piece : pieces) text += piece;
    const std::string outcome = refusal_of(text);
    RC_ASSERT(outcome.starts_with("accepted as ") || outcome.find("/saved") != std::string::npos);
}

}  // namespace
}  // namespace countersign::testing
