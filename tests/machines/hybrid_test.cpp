#include "fixture.hpp"

namespace countersign::testing {
namespace {

class Hybrid : public MachineTest {
protected:
    void SetUp() override { REQUIRE_MOCK(machine); }
    const std::string machine = "alder-lake";
};

TEST_F(Hybrid, AProgramThatUsesBothTypesIsCountedWhole) {
    for (const std::string& name : {machine, std::string{"unknown-hybrid"}}) {
        const countersign::Run run =
            run_on(name, "stat", "-e llc.misses,page_faults -- steps cpu 0 touch 9000 cpu 1 touch 9000");
        EXPECT_EQ(reading_value(run, "llc.misses"), 70 * reading_value(run, "page_faults")) << name;
        EXPECT_EQ(reading_in(run, "llc.misses").quality, Quality::counted) << name;
        EXPECT_EQ(reading_in(run, "llc.misses").encoding, "cpu_core/r412e+cpu_atom/r412e");
    }
}

TEST_F(Hybrid, MultiplexingShowsThoughTheKernelLosesTimeEnabled) {
    const countersign::Run run =
        run_of("export MOCK_INTEL_FAULT=multiplex\n" +
               on(machine, "stat -o run.json -e llc.misses,page_faults -- steps cpu 0 touch 9000 cpu 1 touch 9000"));
    const double whole = 70 * reading_value(run, "page_faults");
    EXPECT_NEAR(reading_value(run, "llc.misses"), whole, whole / 100);
    EXPECT_EQ(reading_in(run, "llc.misses").quality, Quality::scaled);
}

TEST_F(Hybrid, MultiplexingShowsInARegionOfTheWholeProcessToo) {
    const countersign::Run run =
        run_on(machine, "stat",
               "-e r412e,r1,r2,r3,r4,r5,r6,r7 -- steps begin-all cpu 0 touch 150000 cpu 1 touch 150000 end-all");
    EXPECT_EQ(reading_in(run, "r412e", "work").quality, Quality::scaled);
    EXPECT_NEAR(reading_value(run, "r412e", "work"), 70 * 300'000, 70 * 30'000);
}

TEST_F(Hybrid, AnEventOfOneTypeIsNotPassedOffAsWhole) {
    const countersign::Run run =
        run_on(machine, "stat", "-e cpu_core/llc.misses/ -- steps cpu 0 touch 9000 cpu 1 touch 9000");
    EXPECT_EQ(reading_in(run, "cpu_core/llc.misses/").quality, Quality::scaled);
}

TEST_F(Hybrid, ARegionIsPinnedAndExactAcrossAMove) {
    const countersign::Run run =
        run_on(machine, "stat", "-e llc.misses,page_faults -- steps cpu 0 touch 1 begin touch 20 cpu 1 touch 20 end");
    EXPECT_EQ(reading_value(run, "llc.misses", "work"), 70 * reading_value(run, "page_faults", "work"));
    EXPECT_EQ(reading_in(run, "llc.misses", "work").quality, Quality::counted);
    // Trials are pinned too, but the region's group is the last to be opened.
    EXPECT_THAT(shell("grep config=0x412e log | tail -n 1").out, HasSubstr("pinned=1"));
}

TEST_F(Hybrid, AnEventThatIsDeadOnTheSmallCoresAloneIsFoundFromABigOne) {
    const ShellResult result = shell("MOCK_INTEL_FILTERED=0x20d2 mock-intel --machine " + machine +
                                     " -- taskset -c 0 countersign stat -b perf_event -e llc.load_misses -- nproc");
    EXPECT_THAT(result.err, HasSubstr("hypervisor filters"));
}

TEST_F(Hybrid, TheTrialLeavesTheProgramItsCpus) {
    const std::string command = " countersign stat -e llc.misses -- nproc";
    EXPECT_EQ(shell("mock-intel --machine " + machine + " --" + command).out, "2\n");
    EXPECT_EQ(shell("mock-intel --machine " + machine + " -- taskset -c 1" + command).out, "1\n");
}

TEST_F(Hybrid, ATypeThatTheProgramNeverUsedIsNoShortageOfSamples) {
    const countersign::Run run =
        run_of("mock-intel --machine " + machine +
               " -- taskset -c 0 countersign record --period 2 -o run.json -- steps touch 5000");
    EXPECT_THAT(run.caveats, Not(Contains(HasSubstr("lower --period"))));
    EXPECT_EQ(run.settings.at("period"), "2");
    EXPECT_NEAR(run.sites.at(0).counts.at("llc.load_misses"), 5000, 2);
}

TEST_F(Hybrid, AMachineWideCountLeavesOutCoresThatLackTheEvent) {
    SKIP_FOR(lack_of_cpu_wide_events());
    const countersign::Run run =
        run_of("mock-intel --machine " + machine +
               " -- countersign stat -C 0,1 -e MEM_LOAD_RETIRED.L3_MISS -o run.json -- steps cpu 0 touch 3000");
    // Other processes on the big core add to its count.
    const double total = reading_value(run, "MEM_LOAD_RETIRED.L3_MISS");
    EXPECT_GE(total, 50 * 3000);
    std::map<std::int64_t, std::optional<double>> by_cpu;
    for (const Reading& row : run.readings)
        if (row.cpu) by_cpu[*row.cpu] = row.value;
    EXPECT_THAT(by_cpu, ::testing::ElementsAre(::testing::Pair(0, total)));
}

TEST_F(Hybrid, PapiRefusesRegionsUnlessThereAreNoSmallCores) {
    REQUIRE_BACKEND("papi");
    const std::string arguments = "-b papi -e instructions -- steps touch 1 begin touch 30 end";
    // PAPI 7.0 does not know Alder Lake, so the kernel's PMUs are put on a model that it does.
    const auto papi_on = [&](const std::string& name) {
        return shell("mock-intel --machine " + name + " --model 0x9e -- countersign stat " + arguments).err;
    };
    EXPECT_THAT(papi_on(machine), HasSubstr("small cores"));
    EXPECT_THAT(papi_on("alder-lake-big-only"), HasSubstr("300,000  counted"));
}

}  // namespace
}  // namespace countersign::testing
