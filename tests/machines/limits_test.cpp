#include "fixture.hpp"

namespace countersign::testing {
namespace {

using Limits = MachineTest;

TEST_F(Limits, TheDefaultSetSaysWhatItLeftOutAndPassesCountThat) {
    const countersign::Run run = run_on("skylake-desktop", "stat", "-- true");
    EXPECT_THAT(run.caveats, Contains(HasSubstr("no counter is left for llc.misses, loads; --passes")));
    EXPECT_EQ(run.metric("l1d.miss_rate"), nullptr);
    EXPECT_EQ(run.metric("llc.miss_impact")->quality, Quality::counted);

    const countersign::Run whole = run_on("skylake-desktop", "stat", "--passes -- true");
    EXPECT_EQ(reading_in(whole, "llc.misses").quality, Quality::counted);
    EXPECT_EQ(whole.metric("l1d.miss_rate")->quality, Quality::counted);
}

TEST_F(Limits, WhatIsAskedForBesideTheDefaultSetTakesTurnsWithIt) {
    const countersign::Run run =
        run_on("skylake-desktop", "stat", "-s default -e stores,page_faults -- steps touch 300000");
    for (const char* event : {"stores", "loads", "llc.misses", "llc.load_misses"}) {
        EXPECT_EQ(reading_in(run, event).quality, Quality::scaled) << event;
        EXPECT_NEAR(reading_in(run, event).running_share.value_or(0), 0.5, 0.1) << event;
    }
    EXPECT_NEAR(reading_value(run, "llc.misses") / reading_value(run, "page_faults"), 70, 0.01);
}

TEST_F(Limits, AGroupThatTheKernelRefusesOrNeverRunsIsSplit) {
    const auto expect_turns = [&](const std::string& settings, const std::string& events) {
        const countersign::Run run =
            run_of("export " + settings + '\n' +
                   on("kaby-lake", "stat -o run.json -e page_faults," + events + " -- steps begin touch 200000 end"));
        for (const auto& region : {std::optional<std::string>{}, std::optional<std::string>{"work"}}) {
            EXPECT_EQ(reading_in(run, "llc.misses", region).quality, Quality::scaled) << settings;
            EXPECT_NEAR(reading_value(run, "llc.misses", region) / reading_value(run, "page_faults", region), 70, 0.01)
                << settings;
        }
    };
    // The CPU file knows of neither: events that need the first four of eight counters, and a counter that is taken.
    expect_turns("MOCK_INTEL_COUNTERS=8 MOCK_INTEL_LOW_COUNTERS=0-0xff", "llc.misses,r1,r2,r3,r4");
    expect_turns("MOCK_INTEL_WATCHDOG=1", "llc.misses,r1,r2,r3,cycles");
}

TEST_F(Limits, PassesAreExactOnGuestsWithFewCounters) {
    for (const std::string machine : {"graviton-guest", "zen4"}) {
        const countersign::Run run =
            run_of("export MOCK_INTEL_COUNTERS=2\n" + on(machine, "stat --passes -o run.json -- steps touch 1000"));
        for (const char* event :
             {"instructions", "cycles", "loads", "l1d.load_misses", "l2.load_misses", "llc.load_misses"})
            EXPECT_EQ(reading_in(run, event).quality, Quality::counted) << machine << ' ' << event;
    }
}

TEST_F(Limits, RecordAsksForPrecisionOnlyWhereTheEventHasIt) {
    const countersign::Run run =
        run_on("skylake-desktop", "record", "--period 1 -e llc.misses,llc.load_misses -- steps touch 5000");
    EXPECT_EQ(run.sites.at(0).counts.at("llc.misses"), 5000);
    EXPECT_THAT(shell("grep config=0x20d1 log").out, HasSubstr("precise_ip=2"));
}

TEST_F(Limits, CyclesAreSampledAtTheirOwnLongPeriod) {
    EXPECT_EQ(run_on("kaby-lake", "record", "-e cycles -- true").settings.at("period"), "1000003");
}

TEST_F(Limits, RecordMapsBuffersOnlyForCpusThatAreOnline) {
    // A quarter of what the smallest buffers take on 128 CPUs, and enough if other tests have the user's own share.
    const countersign::Run run =
        run_of("ulimit -l 4096\n" + on("hotplug-guest", "record -e page_faults -o run.json -- steps touch 10000"));
    EXPECT_EQ(run.sites.at(0).counts.at("page_faults"), 10000);
}

TEST_F(Limits, TheHighestParanoiaNamesTheCapabilityThatLiftsIt) {
    const std::string said = shell(on("locked-down", "stat -b perf_event -- true")).err;
    EXPECT_THAT(said, AllOf(HasSubstr("paranoid is 3"), HasSubstr("CAP_SYS_ADMIN"), Not(HasSubstr("PERFMON"))));
}

TEST_F(Limits, AnUnknownCpuIsToldHowToGetTheRest) {
    const ShellResult result = shell(on("unknown", "stat -b perf_event -e llc.load_misses -- true"));
    EXPECT_EQ(result.status, 125);
    EXPECT_THAT(result.err, HasSubstr("`countersign import`"));
}

TEST_F(Limits, AProbeFromBeforeTheCpuHadAFileDoesNotHideThatFile) {
    write("config/countersign/cpus/generic-probed.yaml",
          "cpu: generic-probed\nextends: generic\nmatch: {vendor: GenuineIntel, family: 6, models: [0x9e]}\n"
          "measured: true\nlatencies: {memory: 321 cycles}\n");
    const countersign::Run run = run_on("kaby-lake", "stat", "-- true");
    EXPECT_EQ(reading_in(run, "llc.load_misses").encoding, "r20d1");
    EXPECT_EQ(run.constants.at("latency.memory"), 321);
}

}  // namespace
}  // namespace countersign::testing
