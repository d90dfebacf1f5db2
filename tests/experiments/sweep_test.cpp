#include "support/shell.hpp"
#include "support/text.hpp"

#include <gmock/gmock.h>

namespace countersign {
namespace {

using ::testing::Contains;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Sweep : public testing::ShellTest {
protected:
    /// -1 for a point that is unavailable.
    static std::vector<double> values_of(const countersign::Run& run, const std::string& name,
                                         const std::optional<std::string>& region) {
        std::vector<double> values;
        for (const Curve& curve : run.curves)
            if (curve.name == name && curve.region == region)
                for (const CurvePoint& point : curve.points) values.push_back(point.value.value_or(-1));
        return values;
    }
    void write_page_sweep(const std::string& more) const {
        write("e.yaml",
              "command: sweep_subject {pages}\nparameters: {pages: [100, 200, 400]}\nevents: [page_faults]\n" + more);
    }
};

TEST_F(Sweep, GivesATableCsvAndAPlotOfAUsersProgram) {
    write_page_sweep("metrics: {half: page_faults / 2}\nrepeats: 3");
    const auto result = shell("unprivileged countersign run e.yaml -o points.csv --plot plot.svg");
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, HasSubstr("400  ±0.0%")) << result.err;
    const auto rows = split(read_file(path("points.csv")), '\n');
    EXPECT_EQ(rows[0], "pages,kind,backend,region,name,value,unit,min,max,repeats,quality,confidence,note");
    EXPECT_THAT(rows, Contains("200,point,perf_event,touch,page_faults,200,,200,200,3,counted,,"));
    EXPECT_THAT(rows, Contains("400,point,perf_event,touch,half,200,,200,200,3,counted,,"));
    EXPECT_THAT(read_file(path("plot.svg")), HasSubstr(">region touch<"));
}

TEST_F(Sweep, SubtractsTheBaselineFromTheWholeCommandOnly) {
    write_page_sweep("baseline: {pages: 50}");
    const auto run = run_of("countersign run e.yaml -o run.json");
    EXPECT_THAT(values_of(run, "page_faults", {}),
                ElementsAre(DoubleNear(50, 10), DoubleNear(150, 10), DoubleNear(350, 10)));
    EXPECT_THAT(values_of(run, "page_faults", "touch"), ElementsAre(100, 200, 400));
}

TEST_F(Sweep, WarmsUpInterleavesAndPins) {
    write("e.yaml",
          "command: [sh, -c, 'echo {n}$UNIT:$(nproc)']\nenvironment: {UNIT: '{unit}'}\n"
          "parameters: {n: [1, 2], unit: k}\nevents: [page_faults]\nrepeats: 3");
    EXPECT_THAT(split(shell("unset OMP_NUM_THREADS; countersign run e.yaml --param unit=m").out, '\n'),
                ElementsAre("1m:1", "1m:1", "2m:1", "2m:1", "2m:1", "1m:1", "1m:1", "2m:1"));
}

TEST_F(Sweep, GivesEveryRunTheSamePipedInput) {
    write("e.yaml", "command: head -c {n}\nparameters: {n: [2, 3]}\nevents: [page_faults]\nwarmups: 0\nrepeats: 2");
    EXPECT_EQ(shell("echo abcdef | countersign run e.yaml").out, "ababcabcab");
}

TEST_F(Sweep, WrapsATableThatIsWiderThanATerminal) {
    std::string metrics = "repeats: 1\nmetrics:\n";
    for (char letter = 'a'; letter <= 'h'; ++letter) metrics += "  " + std::string(25, letter) + ": page_faults\n";
    write_page_sweep(metrics);
    const std::string report = shell("countersign run e.yaml").err;
    EXPECT_THAT(report, HasSubstr(std::string(25, 'h')));
    for (const std::string& line : split(report, '\n')) EXPECT_LE(line.size(), 120U) << line;
}

TEST_F(Sweep, ReportsAFailedPointAsUnavailableAndKeepsTheOthers) {
    write_page_sweep("");
    EXPECT_EQ(shell("countersign run e.yaml --param pages=10,-7,30 -o run.json").status, 7);
    const auto run = load_run(path("run.json"));
    EXPECT_THAT(values_of(run, "page_faults", "touch"), ElementsAre(10, -1, 30));
    EXPECT_THAT(run.caveats, Contains("no result at pages=-7: the command ended with status 7"));
}

TEST_F(Sweep, KeepsFinishedPointsOnAnInterrupt) {
    write("e.yaml",
          "command: [sh, -c, '[ {n} != 3 ] || { kill -TERM $PPID; exec sleep 60; }']\n"
          "parameters: {n: [1, 2, 3, 4]}\nevents: [page_faults]\nwarmups: 0");
    EXPECT_EQ(shell("countersign run e.yaml -o run.json").status, 130);
    const auto run = load_run(path("run.json"));
    EXPECT_EQ(values_of(run, "page_faults", {}).size(), 2U);
    EXPECT_THAT(run.caveats, Contains("interrupted after 2 of 20 runs"));
}

TEST_F(Sweep, RefusesBadRequestsBeforeAnythingRuns) {
    write("e.yaml", "command: touch ran-{n}\nparameters: {n: [1, 2]}\nevents: [page_faults]");
    const std::vector<std::pair<std::string, std::string>> requests{
        {"e.yaml --param m=1", "no parameter 'm'; it takes n"},
        {"e.yaml --plot no/such/folder.svg", "no/such"},
        {"e.yaml -e page_faults,l1d.cold_misses -b perf_event", "cannot count 'l1d.cold_misses'"},
        {"e.yaml -o page.html", "cannot write html"},
        {"geometri", "did you mean 'geometry'"},
        {"geometry -b perf_event", "counts nothing"},
        {"geometry --param max_size=1", "from 16M to 16G"}};
    for (const auto& [words, message] : requests) {
        const auto result = shell("countersign run " + words + "; status=$?; ls ran-*; exit $status");
        EXPECT_EQ(result.status, 125) << words;
        EXPECT_THAT(result.err, HasSubstr(message));
        EXPECT_EQ(result.out, "") << words;
    }
}

TEST_F(Sweep, LeavesAnEarlierResultAloneWhenEveryPointFails) {
    write_page_sweep("");
    write("old.csv", "earlier");
    EXPECT_EQ(shell("countersign run e.yaml --param pages=-1,-2 -o old.csv").status, 1);
    EXPECT_EQ(read_file(path("old.csv")), "earlier");
}

TEST_F(Sweep, ReportsASinglePointAsAnOrdinaryRun) {
    write_page_sweep("");
    EXPECT_EQ(
        testing::reading_value(run_of("countersign run e.yaml --param pages=7 -o run.json"), "page_faults", "touch"),
        7);
}

}  // namespace
}  // namespace countersign
