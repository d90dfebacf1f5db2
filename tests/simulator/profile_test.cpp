#include "simulated.hpp"

namespace countersign::testing {
namespace {

double sum_over_sites(const countersign::Run& run, const std::string& event) {
    double sum = 0;
    for (const Site& site : run.sites)
        if (const auto count = site.counts.find(event); count != site.counts.end())
            sum += static_cast<double>(count->second);
    return sum;
}

TEST_F(Simulator, AttributesEveryCountOfEveryProcessAndThreadOnce) {
    for (const char* action : {"tree 1000", "threads 20 1000", "hide 1000", "mend 10"}) {
        const countersign::Run run =
            run_of(simulate("-e instructions,stores,l1d.load_misses,llc.misses,dtlb.load_misses", "record") +
                   "sim_life " + action);
        for (const char* event : {"instructions", "stores", "l1d.load_misses", "llc.misses", "dtlb.load_misses"})
            EXPECT_EQ(sum_over_sites(run, event), reading_value(run, event)) << action << ' ' << event;
    }
}

TEST_F(Simulator, CountsTheSameWhenItRecords) {
    const std::string events = "-e instructions,loads,l1d.load_misses,l2.load_misses";
    EXPECT_EQ(per_thousand_rounds(simulate(events, "record") + "sim_accesses cycle 9 65536"),
              per_thousand_rounds(simulate(events) + "sim_accesses cycle 9 65536"));
}

TEST_F(Simulator, KeepsTheProfileOfAProgramThatCrashes) {
    EXPECT_EQ(shell(simulate("-e loads", "record") + "sim_life crash 100000").status, 139);
    EXPECT_GT(sum_over_sites(load_run(path("run.json")), "loads"), 200000);
}

TEST_F(Simulator, KeepsTheProfileOfAProgramThatIsKilled) {
    EXPECT_EQ(shell(simulate("-e loads", "record") + "sim_kernel die 5000000").status, 137);
    countersign::Run run = load_run(path("run.json"));
    EXPECT_GT(reading_value(run, "loads"), 10e6);
    EXPECT_EQ(sum_over_sites(run, "loads"), reading_value(run, "loads"));

    // A kill from outside may lose the last million accesses.
    shell(simulate("-e loads", "record") + "sim_kernel wait 5500000 | { read -r pid; sleep 0.2; kill -KILL $pid; }");
    run = load_run(path("run.json"));
    EXPECT_GT(sum_over_sites(run, "loads"), 10e6);
}

TEST_F(Simulator, KeepsTheProfileOfAWorkerThatDropsRoot) {
    if (::geteuid() != 0) GTEST_SKIP() << "only root can change its user";
    const countersign::Run run = run_of(simulate("-e loads", "record") + "sim_kernel drop-root 1000000");
    EXPECT_NEAR(reading_value(run, "loads"), 3 * 2e6, 1e5);
    EXPECT_EQ(sum_over_sites(run, "loads"), reading_value(run, "loads"));
}

TEST_F(Simulator, KeepsTheProfileOfAProgramThatFillsTheTemporaryFolder) {
    const std::string small_folder = "unshare -rm sh -c 'mount -t tmpfs -o size=1m tmpfs tmp && exec \"$@\"' sh ";
    REQUIRE_SUCCESS(small_folder + "true", "a file system cannot be mounted here");
    const countersign::Run run =
        run_of(small_folder + simulate("-e loads", "record") + "sh -c 'cat /dev/zero >tmp/all; sim_life work 1000000'");
    EXPECT_GT(reading_value(run, "loads"), 2e6);
    EXPECT_EQ(sum_over_sites(run, "loads"), reading_value(run, "loads"));
}

TEST_F(Simulator, KeepsTheProfileOfAProgramThatLeavesOurSharedMemory) {
    REQUIRE_SUCCESS("unshare -ri true", "namespaces are not allowed here");
    const countersign::Run run = run_of(simulate("-e loads", "record") + "unshare -ri sim_life work 1000000");
    EXPECT_GT(reading_value(run, "loads"), 2e6);
    EXPECT_EQ(sum_over_sites(run, "loads"), reading_value(run, "loads"));
}

}  // namespace
}  // namespace countersign::testing
