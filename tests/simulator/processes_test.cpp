#include "simulated.hpp"

namespace countersign::testing {
namespace {

TEST_F(Simulator, SumsATreeOfForksAndExecsToItsParts) {
    EXPECT_EQ(per_thousand_rounds(simulate("-e instructions,loads") + "sim_life tree"),
              (Totals{{"instructions", 7 * 6000}, {"loads", 7 * 2000}}));
    EXPECT_THAT(load_run(path("run.json")).caveats, Not(Contains(HasSubstr("still running"))));
}

TEST_F(Simulator, CountsAPipelineAndLeavesItsStreamsAlone) {
    const ShellResult result = shell("echo hello | " + simulate() + "sh -c 'tr a-z A-Z | cat; echo oops >&2; exit 7'");
    EXPECT_EQ(result.status, 7);
    EXPECT_EQ(result.out, "HELLO\n");
    EXPECT_THAT(result.err, ::testing::StartsWith("oops\n"));
    EXPECT_THAT(result.err, Not(HasSubstr("==")));
}

TEST_F(Simulator, CountsAThousandThreadsAtOnce) {
    const countersign::Run run = run_of(simulate() + "sim_life threads 1000 5000");
    EXPECT_NEAR(reading_value(run, "instructions"), 1000 * 5000 * 6.0 + 2e6, 2e6);
}

TEST_F(Simulator, GivesEachThreadItsOwnL2AndAllOneLastLevel) {
    const Totals added = per_thousand_rounds(simulate() + "sim_life share");
    EXPECT_NEAR(added.at("l2.load_misses"), 2000, 100);
    EXPECT_NEAR(added.at("llc.load_misses"), 1000, 10);
}

TEST_F(Simulator, CountsAProgramThatClosesEveryDescriptorAndLeavesItsFolder) {
    EXPECT_EQ(per_thousand_rounds(simulate() + "sim_life hide").at("loads"), 2 * 2000);
}

TEST_F(Simulator, ReportsWithoutWaitingForADaemonAndLetsItGoOn) {
    const countersign::Run run = run_of(simulate() + R"(sim_life linger 1000000
        touch go
        for _ in {1..1000}; do [[ -e done ]] && exit; sleep 0.02; done; exit 1)");
    EXPECT_GT(reading_value(run, "instructions"), 6e6);
    EXPECT_THAT(run.caveats, Contains(HasSubstr("still running")));
}

TEST_F(Simulator, KeepsTheStatusAndCountsOfAProgramThatCrashes) {
    const ShellResult result = shell(simulate() + "sim_life crash 100000; echo $?; ls");
    EXPECT_EQ(result.out, "139\nrun.json\ntmp\n");
    EXPECT_GT(reading_value(load_run(path("run.json")), "instructions"), 600000);
}

TEST_F(Simulator, SaysThatAKilledProgramWasCountedInPart) {
    EXPECT_EQ(shell(simulate() + "sh -c 'env kill -KILL $$; sleep 60'").status, 137);
    EXPECT_THAT(load_run(path("run.json")).caveats, Contains(HasSubstr("killed")));
}

TEST_F(Simulator, EndsTheProgramAndCleansUpWhenTerminated) {
    const ShellResult result = shell(simulate() + R"(sh -c 'echo $$ >pid; exec sim_life work 100000000000' &
        until [[ -s pid ]]; do sleep 0.02; done
        kill -TERM $!; wait $!; echo $?
        kill -0 $(<pid) 2>/dev/null && echo orphan; ls tmp)");
    EXPECT_EQ(result.out, "143\n");
}

TEST_F(Simulator, WorksInFoldersWithSpacesAndPercentSigns) {
    const countersign::Run run = run_of(R"(
        mkdir 'a b' 'tmp/c %p d'; cp "$BUILD/tests/programs/sim_life" 'a b/my life'; export TMPDIR="$PWD/tmp/c %p d"
        )" + simulate() + "'a b/my life' tree 100000");
    EXPECT_GT(reading_value(run, "instructions"), 7 * 600000);
}

TEST_F(Simulator, WorksForAnOrdinaryUser) {
    const countersign::Run run = run_of("unprivileged env " + simulate() + "sim_life work 100000");
    EXPECT_GT(reading_value(run, "instructions"), 600000);
}

TEST_F(Simulator, RunsASetuidProgramNativelyAndSaysSo) {
    const countersign::Run run =
        run_of("cp \"$(type -P sim_life)\" life; chmod u+s life; " + simulate() + "sh -c './life work 1000000; exit'");
    EXPECT_LT(reading_value(run, "instructions"), 6e6);
    EXPECT_THAT(run.caveats, Contains(HasSubstr("outside the simulator")));
}

TEST_F(Simulator, SaysThatAProgramStartedAsAnotherUserIsUncounted) {
    if (::geteuid() != 0) GTEST_SKIP() << "only root can change its user";
    EXPECT_THAT(run_of(simulate() + "setpriv --reuid 65534 true").caveats,
                Contains(HasSubstr("outside the simulator")));
}

TEST_F(Simulator, RunsChildrenWhoseTemporaryFolderIsMissing) {
    const countersign::Run run = run_of(simulate() + "env TMPDIR=missing sim_life work 1000000");
    EXPECT_GT(reading_value(run, "instructions"), 6e6);
}

TEST_F(Simulator, DividesTheLastLevelBetweenTheRanksOfAMachine) {
    // 3 MiB fit the whole last level, but not a quarter of it.
    const std::string command = simulate("--pages contiguous") + "sim_accesses cycle 49152 64 3";
    EXPECT_NEAR(reading_value(run_of(command), "llc.load_misses"), 49152, 3000);
    const countersign::Run rank = run_of("OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_LOCAL_SIZE=4 " +
                                         command + "; mv run.0.json run.json");
    EXPECT_NEAR(reading_value(rank, "llc.load_misses"), 3 * 49152, 3000);
}

}  // namespace
}  // namespace countersign::testing
