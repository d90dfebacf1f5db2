#include "fixture.hpp"

#include <algorithm>

namespace countersign::testing {
namespace {

using Live = KernelTest;

double sum_of(const Run& run, const std::function<bool(const Reading&)>& is_wanted) {
    double sum = 0;
    for (const Reading& reading : run.readings)
        if (reading.event == "page_faults" && is_wanted(reading)) sum += *reading.value;
    return sum;
}

TEST_F(Live, AttachingCountsOldAndNewThreadsPastTheSoftLimitAndHarmsNothing) {
    const countersign::Run run = saved(R"(
        mkfifo go; touch-pages 100 300 go > state & server=$!
        await test -s state
        (ulimit -Sn 64; faults -p $server -I 20 -o run.json) &
        await test -s run.json; echo > go; wait $server && wait $!)");
    EXPECT_NEAR(reading_value(run, "page_faults"), 301 * 100, 30);
}

TEST_F(Live, AHardLimitThatIsTooLowIsNamed) {
    const ShellResult result = script(R"(mkfifo go; touch-pages 1 100 go > state &
        await test -s state; (ulimit -n 64; faults -p $!); echo $?; echo > go; wait $!)");
    EXPECT_EQ(result.out, "125\n");
    EXPECT_THAT(result.err, HasSubstr("ulimit -n 133"));
    EXPECT_EQ(result.status, 0);
}

TEST_F(Live, AnInterruptOrADurationEndsTheCountAndNotTheProcess) {
    const ShellResult result = script(R"(sleep 100 & sleeper=$!
        countersign stat -p $sleeper -I 10 -o run.json & await test -s run.json; kill -INT $!; wait $! &&
        faults -p $sleeper --duration 0.05 && kill $sleeper)");
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(result.out, HasSubstr("page_faults"));
    EXPECT_GT(reading_value(load_run(path("run.json")), "elapsed"), 0);
}

TEST_F(Live, AMissingProcessIsNamed) {
    const ShellResult result = script("faults -p 2147483647");
    EXPECT_EQ(result.status, 125);
    EXPECT_THAT(result.err, HasSubstr("no process 2147483647"));
}

TEST_F(Live, CpusAndSocketsEachAddUpToTheTotal) {
    SKIP_FOR(lack_of_cpu_wide_events());
    const countersign::Run run = saved("faults -a -o run.json -- touch-pages 3000");
    const double total = reading_value(run, "page_faults");
    EXPECT_GE(total, 3000);
    EXPECT_EQ(sum_of(run, [](const Reading& row) { return row.cpu.has_value(); }), total);
    EXPECT_EQ(sum_of(run, [](const Reading& row) { return row.socket.has_value(); }), total);
}

TEST_F(Live, WholeCpusWithoutPermissionNameTheSetting) {
    REQUIRE_ORDINARY_USER();
    if (!lack_of_cpu_wide_events(User::ordinary)) GTEST_SKIP() << "an ordinary user may count whole CPUs here";
    EXPECT_THAT(script("unprivileged countersign stat -a -- true").err, HasSubstr("kernel.perf_event_paranoid=0"));
}

TEST_F(Live, IntervalsAddUpToTheTotal) {
    const countersign::Run run =
        saved("faults -I 5 -o run.json -- sh -c 'touch-pages 3000; sleep 0.1; touch-pages 3000'");
    EXPECT_GT(run.readings.size(), 2U);
    EXPECT_EQ(sum_of(run, [](const Reading& row) { return row.time.has_value(); }), reading_value(run, "page_faults"));
}

TEST_F(Live, ATimelineSurvivesAKill) {
    script(R"(countersign stat -e page_faults -I 5 -o run.json -- sleep 100 &
              lines() { test -e run.json && test $(wc -l < run.json) -ge 3; }
              await lines; kill -KILL $!; wait; printf '{"schema": 1, "comm' >> run.json)");
    const countersign::Run run = load_run(path("run.json"));
    EXPECT_GE(run.readings.size(), 3U);
    EXPECT_THAT(run.caveats, ::testing::Contains(HasSubstr("cut short")));
}

TEST_F(Live, EachLaunchersRanksGetAFileOfTheirOwn) {
    EXPECT_EQ(script(R"(mkdir out; cd out
        OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=4 faults -o a.%r.json -- true
        PMI_RANK=2 PMI_SIZE=4 faults -o b.json -- true
        SLURM_PROCID=3 SLURM_NTASKS=4 faults -o c-100%%.json -- true
        SLURM_PROCID=0 SLURM_NTASKS=4 ENVIRONMENT=BATCH faults -o d.json -- true
        echo *)")
                  .out,
              "a.1.json b.2.json c-100%.3.json d.json\n");
}

TEST_F(Live, SimulatedRanksDivideTheLastLevel) {
    REQUIRE_SIMULATOR();
    const std::string rank = "SLURM_PROCID=9 SLURM_NODEID=2 SLURM_STEP_TASKS_PER_NODE='3(x2),4' countersign stat ";
    const std::string save = " -o run.%r.json -- true && mv run.9.json run.json";
    EXPECT_EQ(saved(rank + "--cache llc=8M:16" + save).machine.caches.llc->size_bytes, 2U << 20U);
    EXPECT_EQ(saved(rank + "--cache-from run.json" + save).machine.caches.llc->size_bytes, 2U << 20U);
}

}  // namespace
}  // namespace countersign::testing
