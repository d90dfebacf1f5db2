#include "fixture.hpp"

namespace countersign::testing {
namespace {

/// Kaby Lake's cache events, by portable name, native name and code.
const std::vector<std::pair<std::string, std::string>> cache_events{{"loads", "0x81d0"},
                                                                    {"stores", "0x82d0"},
                                                                    {"l1i.misses", "0x283"},
                                                                    {"l1d.load_misses", "0x8d1"},
                                                                    {"l1d.store_misses", "0xe224"},
                                                                    {"l2.load_misses", "0x10d1"},
                                                                    {"l2.store_misses", "0x2224"},
                                                                    {"llc.load_misses", "0x20d1"},
                                                                    {"llc.references", "0x4f2e"},
                                                                    {"llc.misses", "0x412e"},
                                                                    {"dtlb.load_misses", "0x11d0"},
                                                                    {"MEM_LOAD_RETIRED.L3_HIT", "0x4d1"},
                                                                    {"r20d1", "0x20d1"}};

class DeadEvent : public BackendTest {
protected:
    [[nodiscard]] static std::string with_dead(const std::string& code, const std::string& arguments) {
        return with_backend(fmt::format("MOCK_INTEL_FILTERED={} mock-intel -- countersign {}", code, arguments));
    }
};
INSTANTIATE_TEST_SUITE_P(Each, DeadEvent, ::testing::Values("perf_event", "papi", "likwid", "pcm"), backend_name);

TEST_P(DeadEvent, IsRefusedByNameBeforeTheProgramStarts) {
    for (const auto& [event, code] : cache_events) {
        const ShellResult result = shell(with_dead(code, "stat -b $B -e instructions," + event + " -- echo started"));
        EXPECT_EQ(result.status, 125) << event;
        EXPECT_EQ(result.out, "") << event;
        EXPECT_THAT(result.err, AllOf(HasSubstr("cannot count " + event), HasSubstr("hypervisor filters")));
    }
}

TEST_P(DeadEvent, IsUnavailableInASetAndGivesUpItsCounter) {
    const countersign::Run run = run_of(with_dead("0x20d1", "stat -b $B -o run.json -- steps touch 1000"));
    EXPECT_THAT(run.reading("llc.load_misses")->reason, HasSubstr("hypervisor filters"));
    EXPECT_EQ(run.metric("llc.miss_impact")->quality, Quality::unavailable);
    EXPECT_GE(reading_value(run, "llc.misses"), 70 * 1000);
    for (const Reading& reading : run.readings) EXPECT_NE(reading.value, 0) << reading.event;
}

TEST_P(DeadEvent, IsNamedByDoctor) {
    EXPECT_THAT(shell(with_dead("0x4f2e,0x2224", "doctor -b $B --format csv")).out,
                AllOf(HasSubstr(",limited,"), HasSubstr("no l2.store_misses, llc.references: ")));
}

TEST_P(DeadEvent, ARareEventsZeroStaysOnBareMetalAndProvesNothingInAGuest) {
    const std::string rare = "MEM_LOAD_L3_HIT_RETIRED.XSNP_HITM";
    const std::string command = with_dead("0x4d2", "stat -b $B -o run.json -e " + rare + " -- true");
    EXPECT_EQ(reading_value(run_of(command), rare), 0);
    // PCM refuses a guest whose PMU it does not know.
    if (GetParam() == std::string{"pcm"}) return;
    EXPECT_THAT(run_of("export MOCK_INTEL_HYPERVISOR=1\n" + command).reading(rare)->reason, HasSubstr("read 0"));
}

class ToolsOwnName : public MockTest {};

TEST_F(ToolsOwnName, IsRefusedWhenItsEncodingIsDead) {
    for (const std::string choice :
         {"papi -e PAPI_L3_TCM", "papi -e PAPI_L3_LDM", "likwid -e MEM_LOAD_RETIRED_L3_MISS"}) {
        const std::string command = " mock-intel -- countersign stat -b " + choice + " -- true";
        EXPECT_EQ(shell(command).status, 0) << choice;
        EXPECT_THAT(shell("MOCK_INTEL_FILTERED=0x412e,0x20d1" + command).err, HasSubstr("hypervisor filters"))
            << choice;
    }
}

class FilteredGuest : public MachineTest {
protected:
    const std::string machine = "sapphire-rapids-guest";
};

TEST_F(FilteredGuest, AutoTakesTheSimulatorForTheLastLevelOnly) {
    REQUIRE_SIMULATOR();
    const countersign::Run run = run_on(machine, "stat", "-- true");
    EXPECT_EQ(reading_in(run, "llc.load_misses").quality, Quality::simulated);
    EXPECT_THAT(run.settings.at("backend_choice"), HasSubstr("hypervisor filters"));
    EXPECT_EQ(reading_in(run_on(machine, "stat", "-e l1d.load_misses -- true"), "l1d.load_misses").quality,
              Quality::counted);
}

TEST_F(FilteredGuest, ALiveEventThatDidNotHappenIsZero) {
    const Reading none =
        reading_in(run_on(machine, "stat", "-e l1d.load_misses -- steps begin end"), "l1d.load_misses", "work");
    EXPECT_EQ(none.value, 0);
    EXPECT_EQ(none.quality, Quality::counted);
}

TEST_F(FilteredGuest, TheLibraryRefusesADeadEvent) {
    const std::string open = "mock-intel --machine " + machine + " -- steps count ";
    EXPECT_EQ(shell(open + "l1d.load_misses").status, 0);
    EXPECT_EQ(shell(open + "llc.load_misses").status, 3);
}

TEST_F(FilteredGuest, ASumIsDeadIfATermThatMustCountIs) {
    const auto status_without = [&](const std::string& code) {
        return shell("MOCK_INTEL_FILTERED=" + code +
                     " mock-intel --model 0x2a -- countersign stat -b perf_event -e l2.load_misses -- true")
            .status;
    };
    EXPECT_EQ(status_without("0x2d4"), 125);
    EXPECT_EQ(status_without("0x4d2"), 0);
}

}  // namespace
}  // namespace countersign::testing
