#include "mock_test.hpp"

#include <algorithm>

namespace countersign::testing {
namespace {

using ::testing::ElementsAre;

const Verdict& verdict_on(const Run& run, const std::string& event, const std::optional<std::string>& region = {}) {
    for (const Verdict& verdict : run.verdicts)
        if (verdict.event == event && verdict.region == region) return verdict;
    throw Error{"no verdict on " + event + " in " + to_json(run)};
}

using MockCrosscheck = MockTest;

TEST_F(MockCrosscheck, FourBackendsAgreeOnKabyLakeAndSandyBridge) {
    for (const std::string model : {"0x9e", "0x2a"}) {
        const countersign::Run run = run_of("mock-intel --model " + model +
                                            " -- countersign crosscheck -b perf_event,papi,likwid,pcm "
                                            "-e llc.misses,llc.load_misses -o run.json -- touch_pages 2000");
        ASSERT_EQ(run.verdicts.size(), 2U);
        for (const Verdict& verdict : run.verdicts) {
            EXPECT_EQ(verdict.verdict, Agreement::agree) << verdict.reason;
            EXPECT_THAT(verdict.backends, ElementsAre("perf_event", "papi", "likwid", "pcm"));
        }
        EXPECT_EQ(run.reading("llc.misses")->samples.size(), 3U);
    }
}

TEST_F(MockCrosscheck, ABackendSkewedByAFifthDisagrees) {
    write("skewed/pcm-raw", "#!/bin/sh\nMOCK_INTEL_WEIGHTS=0x412e=84 exec /usr/sbin/pcm-raw \"$@\"\n");
    const ShellResult result = shell(R"(chmod +x skewed/pcm-raw; PATH=$PWD/skewed:$PATH
        mock-intel -- countersign crosscheck -b perf_event,papi,pcm -e llc.misses,llc.load_misses -o run.json -- touch_pages 2000)");
    EXPECT_EQ(result.status, 1) << result.err;
    const countersign::Run run = load_run(path("run.json"));
    EXPECT_EQ(verdict_on(run, "llc.misses").verdict, Agreement::disagree);
    EXPECT_THAT(verdict_on(run, "llc.misses").reason, ::testing::ContainsRegex("pcm counts (19|20)\\..% more"));
    EXPECT_EQ(verdict_on(run, "llc.load_misses").verdict, Agreement::agree);
}

TEST_F(MockCrosscheck, NativeModeSaysWhatEachToolCounts) {
    const std::string command =
        " -- countersign crosscheck --native -r 1 -b perf_event,papi,likwid,pcm -o run.json -- touch_pages 2000";
    const countersign::Run kaby_lake = run_of("mock-intel" + command);
    EXPECT_EQ(kaby_lake.verdicts.back().verdict, Agreement::not_comparable);
    EXPECT_THAT(kaby_lake.verdicts.back().reason, HasSubstr("perf_event and papi count 2E.41"));
    EXPECT_THAT(kaby_lake.verdicts.back().reason, HasSubstr("likwid and pcm count D1.20"));

    const std::string sandy_bridge =
        run_of("MOCK_INTEL_LOG=log mock-intel --model 0x2a" + command).verdicts.back().reason;
    EXPECT_THAT(sandy_bridge, HasSubstr("perf_event and pcm count 2E.41"));
    EXPECT_THAT(sandy_bridge, HasSubstr("papi counts 2E.01"));
    // Built for perf_event, LIKWID 5.2 gives the kernel only the lower half of the offcore register.
    const bool is_cut = read_file(path("log")).find("config1=0xffc00081 ") != std::string::npos;
    EXPECT_THAT(sandy_bridge, HasSubstr(is_cut ? "likwid counts B7.01 (r1b7:0xffc00081)"
                                               : "likwid counts B7.01 (r1b7:0x3fffc00081)"));
}

TEST_F(MockCrosscheck, JudgesRegionsAndKeepsEachToolsSetUpOutOfTheTotals) {
    const countersign::Run run = run_of(
        "mock-intel -- countersign crosscheck -r 1 -b perf_event,papi,likwid,pcm -e llc.misses -o run.json -- "
        "tool_regions chatty");
    EXPECT_EQ(verdict_on(run, "llc.misses").verdict, Agreement::agree);
    EXPECT_EQ(verdict_on(run, "llc.misses").backends.size(), 4U);
    EXPECT_EQ(verdict_on(run, "llc.misses", "work").verdict, Agreement::agree);
    EXPECT_THAT(verdict_on(run, "llc.misses", "work").backends, ElementsAre("perf_event", "papi", "likwid"));
}

TEST_F(MockCrosscheck, AnEventThatOnlyOneBackendKnowsFailsNothing) {
    const countersign::Run run =
        run_of("mock-intel -- countersign crosscheck -r 1 -b papi,pcm -e PAPI_L3_TCM -o run.json -- true");
    EXPECT_EQ(verdict_on(run, "PAPI_L3_TCM").reason, "only papi counts it");
    const ShellResult unknown = shell("mock-intel -- countersign crosscheck -b papi,pcm -e llc.mises -- echo ran");
    EXPECT_EQ(unknown.status, 125);
    EXPECT_EQ(unknown.out, "");
    EXPECT_THAT(unknown.err, HasSubstr("llc.misses"));
}

TEST_F(MockCrosscheck, FeedsEveryRunTheSameInputInTurn) {
    const ShellResult result =
        shell(R"(export COMMAND='countersign crosscheck -r 2 --tolerance 100% -b perf_event,likwid -e cycles'
        printf 'a\nb\n' | mock-intel -- $COMMAND -- sh -c 'echo $(cat) ${COUNTERSIGN_LIKWID_FOLDER:+likwid}')");
    EXPECT_EQ(result.out, "a b\na b likwid\na b\na b likwid\n");
    EXPECT_THAT(result.err, HasSubstr("runs many times"));
    EXPECT_THAT(result.err, HasSubstr("round 2 of 2"));
}

TEST_F(MockCrosscheck, DoesNotWaitForInputThatTheProgramIgnores) {
    EXPECT_EQ(shell("mkfifo open; mock-intel -- timeout 60 countersign crosscheck -r 1 --tolerance 100% "
                    "-b perf_event,papi -e cycles -- true <>open")
                  .status,
              0);
}

TEST_F(MockCrosscheck, PassesOnTheProgramsStatusAndStopsWhenItChanges) {
    const std::string command = "mock-intel -- countersign crosscheck -b perf_event,papi -e cycles -o run.json -- ";
    EXPECT_EQ(shell(command + "sh -c 'exit 7'").status, 7);
    const ShellResult result = shell(command + "sh -c 'echo ran; mkdir once'");
    EXPECT_EQ(result.out, "ran\nran\n");
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(load_run(path("run.json")).caveats, ::testing::Contains(HasSubstr("status changed from 0 to 1")));
}

TEST_F(MockCrosscheck, AgreesOnAParallelMakeAndAPipelineInAFolderWithSpaces) {
    write("a job/Makefile", "all: a b c\na b c:\n\t@touch_pages 1000\n\t@seq 100 | sort -r | head -1\n");
    const ShellResult result = shell(R"(export TMPDIR="$PWD/t mp"; mkdir "$TMPDIR"
        mock-intel -- countersign crosscheck -r 1 -b perf_event,papi,likwid,pcm -e llc.misses -o run.json -- \
            make -s -j3 -C 'a job' | uniq; ls "$TMPDIR")");
    EXPECT_EQ(result.out, "99\n") << result.err;
    EXPECT_EQ(verdict_on(load_run(path("run.json")), "llc.misses").verdict, Agreement::agree);
}

TEST_F(MockCrosscheck, NeitherWaitsForADaemonNorBlamesABackendForIt) {
    const ShellResult result = shell(R"(mkfifo hold; exec 5<>hold
        yes | mock-intel -- countersign crosscheck -r 1 -b perf_event,pcm -e llc.misses -o run.json -- \
            sh -c 'exec 3<&0 4<hold 5<&-; (touch_pages 20000; read -r line <&4) &')");
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(load_run(path("run.json")).caveats, ::testing::Contains(HasSubstr("leaves processes running")));
}

TEST_F(MockCrosscheck, KeepsTheEarlierRoundsAfterCtrlCInAnyBackendsTurn) {
    for (int turn = 5; turn <= 8; ++turn) {
        const ShellResult result =
            shell("export TURN=" + std::to_string(turn) + R"(; rm -f ready turns; set -m; mkfifo ready
            mock-intel -- countersign crosscheck -b perf_event,papi,likwid,pcm -e llc.misses -o run.json -- \
                sh -c 'echo >>turns; [ $(wc -l <turns) -lt $TURN ] || { echo >ready; exec sleep 60; }' &
            read -r <ready; kill -INT -- -$!; set +m; wait $!; echo $?; ls tmp)" +
                  list_leftovers);
        EXPECT_EQ(result.out, "130\n") << turn;
        const countersign::Run run = load_run(path("run.json"));
        EXPECT_EQ(verdict_on(run, "llc.misses").backends.size(), 4U);
        EXPECT_THAT(run.caveats, ::testing::Contains(HasSubstr("interrupted in round 2")));
    }
}

TEST_F(MockCrosscheck, KeepsAProgramsOwnPapiMarkersOffThePmu) {
    const ShellResult result = shell(
        "mock-intel -- countersign crosscheck -r 1 -b perf_event,pcm -e llc.misses -o run.json -- papi_marked && ls");
    EXPECT_EQ(result.out, "run.json\ntmp\n") << result.err;
}

class Crosscheck : public ShellTest {
protected:
    void SetUp() override {
        REQUIRE_SIMULATOR();
        REQUIRE_PROGRAM("valgrind");
    }
};

TEST_F(Crosscheck, TheTwoModelsAgreeEvenOnAProgramThatOnlyStarts) {
    const countersign::Run run = run_of("countersign crosscheck -r 1 -b simulator,cachegrind -o run.json -- true");
    EXPECT_EQ(std::ranges::count(run.verdicts, Agreement::agree, &Verdict::verdict), 4);
}

TEST_F(Crosscheck, SaysThatCachegrindMissesTheWorkBeforeAnExec) {
    const countersign::Run run =
        run_of("countersign crosscheck -r 1 -b simulator,cachegrind -e instructions -o run.json -- env true");
    EXPECT_EQ(verdict_on(run, "instructions").verdict, Agreement::not_comparable);
    EXPECT_THAT(verdict_on(run, "instructions").reason, HasSubstr("before its `exec`"));
}

TEST_F(Crosscheck, GoesOnWithoutAFailingBackendUnlessItWasNamed) {
    write("broken/valgrind", "#!/bin/sh\nexit 1\n");
    const std::string command =
        "chmod +x broken/valgrind; PATH=$PWD/broken:$PATH countersign crosscheck -r 1 -o run.json ";
    EXPECT_THAT(run_of(command + "-- true").caveats, ::testing::Contains(HasSubstr("'cachegrind' is left out")));
    EXPECT_EQ(shell(command + "-b simulator,cachegrind -- true").status, 125);
}

TEST_F(Crosscheck, ExplainsWhyTheModelsDifferOnTheL1MissesOfThreads) {
    const ShellResult result =
        shell("countersign crosscheck -b simulator,cachegrind -e l1d.load_misses -- sim_life threads 200 1");
    EXPECT_EQ(result.status, 0);
    EXPECT_THAT(result.err, HasSubstr("each thread an L1 of its own"));
}

TEST_F(Crosscheck, BlamesNoBackendForAKillOrForACommandThatWorksOnlyOnce) {
    const std::string by_default = "countersign crosscheck -e instructions -- ";
    EXPECT_EQ(shell(by_default + "sh -c '[ ! -e once ] || kill -TERM $$; : >once'").status, 143);
    const ShellResult result = shell(by_default + "mkdir folder");
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, ::testing::Not(HasSubstr("is left out")));
}

TEST_F(Crosscheck, ComparesTheTwoModelsOnARealProgramAndAccountsForEveryOtherBackend) {
    const countersign::Run run =
        run_of("seq 3000 | countersign crosscheck -r 1 -o run.json -- sort --parallel=1 -r >/dev/null");
    EXPECT_EQ(run.machine.pages, Pages::contiguous);
    for (const char* event : {"instructions", "l1d.load_misses"}) {
        const auto agreed = std::ranges::count_if(run.verdicts, [&](const Verdict& verdict) {
            return verdict.event == event && verdict.verdict == Agreement::agree &&
                   verdict.backends == std::vector<std::string>{"simulator", "cachegrind"};
        });
        EXPECT_EQ(agreed, 1) << event;
    }
    for (const std::string backend : {"perf_event", "papi", "likwid", "pcm"}) {
        const auto explains = [&](const std::string& caveat) { return caveat.starts_with("backend '" + backend); };
        const bool took_part = std::ranges::count(run.readings, backend, &Reading::backend) != 0;
        EXPECT_TRUE(lack_of_backend(backend) || took_part || std::ranges::count_if(run.caveats, explains) == 1)
            << backend;
    }
}

TEST_F(Crosscheck, RefusesBadRequestsBeforeTheProgramStarts) {
    for (const auto& [options, message] : {std::pair{"-b perf_event", "two backends"},
                                           {"-b perf_event,nonesuch", "no backend 'nonesuch'"},
                                           {"--tolerance 0.05", "percentage"},
                                           {"--native -e cycles", "leave out -e"}}) {
        const ShellResult result = shell(std::string{"countersign crosscheck "} + options + " -- echo ran");
        EXPECT_EQ(result.status, 125) << options;
        EXPECT_EQ(result.out, "");
        EXPECT_THAT(result.err, HasSubstr(message));
    }
    EXPECT_EQ(shell("countersign crosscheck -- ./absent").status, 127);
}

}  // namespace
}  // namespace countersign::testing
