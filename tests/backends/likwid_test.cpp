#include "../../plugins/likwid/wraps.hpp"
#include "mock_test.hpp"

#include <cmath>

namespace countersign::testing {
namespace {

class Likwid : public MockTest {
protected:
    [[nodiscard]] std::vector<std::string> backends() const override { return {"likwid"}; }
};

TEST_F(Likwid, ProgramsEncodingsWithoutItsRawEvent) {
    // LIKWID has no name for 0x5ad1.
    const countersign::Run run = run_of(R"(
        LD_PRELOAD=$BUILD/tests/programs/liblikwid_without_raw_event.so MOCK_INTEL_WEIGHTS=0x5ad1=23 mock-intel -- \
            countersign stat -b likwid -e llc.misses,r5ad1 -o run.json -- touch_pages 5000)");
    EXPECT_THAT(reading_value(run, "llc.misses"), mock_count(70, 5000, startup_pages));
    EXPECT_THAT(reading_value(run, "r5ad1"), mock_count(23, 5000, startup_pages));
}

TEST_F(Likwid, AgreesWithPerfEventOnThePortableCacheEvents) {
    for (const std::string model : {"0x9e", "0x2a"}) {
        const countersign::Run run = run_of("mock-intel --model " + model +
                                            " -- countersign crosscheck -r 1 -b perf_event,likwid -o run.json -e "
                                            "instructions,l1d.load_misses,l2.load_misses,l2.store_misses,"
                                            "llc.load_misses,llc.references,llc.misses -- touch_pages 5000");
        EXPECT_EQ(run.verdicts.size(), 7U);
        for (const Verdict& verdict : run.verdicts)
            EXPECT_EQ(verdict.verdict, Agreement::agree) << model << ' ' << verdict.event << ": " << verdict.reason;
    }
}

TEST_F(Likwid, CountsTheKernelOnAFixedCounterToo) {
    if (likwid_uses_perf_event() && ::geteuid() != 0) GTEST_SKIP() << "perf_event counts the kernel only for root";
    const countersign::Run run = run_of(R"(MOCK_INTEL_WEIGHTS=0xc0=1 mock-intel -- \
        countersign stat -b likwid --kernel -e instructions -o run.json -- touch_pages 5000)");
    EXPECT_THAT(reading_value(run, "instructions"), mock_count(2, 5000, startup_pages));
}

TEST_F(Likwid, TakesTheDescriptorsThatItNeedsAndLeavesTheProgramItsLimit) {
    const ShellResult result = shell(R"(ulimit -Sn 24
        mock-intel -- countersign stat -b likwid -e llc.misses,llc.references,llc.load_misses -o run.json -- \
            sh -c 'ulimit -n')");
    EXPECT_EQ(result.out, "24\n") << result.err;
    EXPECT_GT(reading_value(load_run(path("run.json")), "llc.misses"), 0);
}

TEST_F(Likwid, SaysWhichCountersAreSilentAndWhatItsNamesProgram) {
    const std::string command =
        "MOCK_INTEL_WEIGHTS=0x20d1=0 mock-intel -- likwid_trials "
        "LONGEST_LAT_CACHE_MISS MEM_LOAD_RETIRED_L3_MISS INSTR_RETIRED_ANY";
    EXPECT_EQ(shell(command).out, "412e\n20d1 silent\nunknown\n");
    EXPECT_EQ(shell(command + " NO_SUCH_EVENT").out, "412e\n20d1\nunknown\nunknown\n");
    // A trial inside a counted program would overwrite the counters.
    EXPECT_EQ(shell("mock-intel -- countersign stat -b likwid -e cycles -- env " +
                    std::string{"MOCK_INTEL_WEIGHTS=0x20d1=0 likwid_trials MEM_LOAD_RETIRED_L3_MISS"})
                  .out,
              "unknown\n");
}

TEST_F(Likwid, RefusesADeadEventUnderEachOfItsNames) {
    for (const std::string event : {"llc.load_misses", "MEM_LOAD_RETIRED_L3_MISS", "L3CACHE"}) {
        const ShellResult result =
            shell("MOCK_INTEL_WEIGHTS=0x20d1=0 mock-intel -- countersign stat -b likwid -e " + event + " -- echo ran");
        EXPECT_EQ(result.status, 125) << event;
        EXPECT_THAT(result.err, HasSubstr("reads 0 for work that must cause it"));
    }
}

class LikwidOnRegisters : public Likwid {
protected:
    void SetUp() override {
        Likwid::SetUp();
        if (!IsSkipped() && likwid_uses_perf_event()) GTEST_SKIP() << "this LIKWID is built for perf_event";
    }

    /// At this weight, 48 bits hold 70,368 page faults.
    static constexpr double heavy = 4e9;

    [[nodiscard]] countersign::Run heavy_run_of(const std::string& steps, const std::string& settings = {}) const {
        return run_of(settings +
                      " MOCK_INTEL_WEIGHTS=0x412e=4000000000,0xc0=4000000000 mock-intel -- countersign stat -b likwid "
                      "-e llc.misses,instructions,cycles -o run.json -- region_steps " +
                      steps);
    }

    static void expect_heavy(const countersign::Run& run, const std::optional<std::string>& region, double pages,
                             double slack) {
        for (const char* event : {"llc.misses", "instructions"}) {
            const double count = reading_value(run, event, region);
            EXPECT_THAT(count, mock_count(heavy, pages, slack)) << event;
            EXPECT_EQ(std::fmod(count, heavy), 0) << event;
        }
    }
};

/// Loading LIKWID 5.4 into a marked program takes some 5,000 page faults, and a sanitizer adds its shadow memory.
constexpr double set_up_pages = is_sanitized ? 30000 : 10000;
constexpr double marker_pages = is_sanitized ? 1000 : 10;

TEST_F(LikwidOnRegisters, CountsAcrossAWrapInARegionAndInItsTotal) {
    const countersign::Run run = heavy_run_of("begin first touch 50000 end first begin second touch 50000 end second");
    expect_heavy(run, "first", 50000, marker_pages);
    expect_heavy(run, "second", 50000, marker_pages);
    expect_heavy(run, {}, 100000, set_up_pages);
}

TEST_F(LikwidOnRegisters, CountsAFullTurnInOneRegion) {
    expect_heavy(heavy_run_of("begin work touch 80000 end work"), "work", 80000, marker_pages);
}

TEST_F(LikwidOnRegisters, CountsALongCommandThatWrapsTwice) {
    expect_heavy(heavy_run_of("touch 80000 sleep 8 touch 80000"), {}, 160000, set_up_pages);
}

TEST_F(LikwidOnRegisters, WithholdsARegionWhoseCounterWasCleared) {
    const countersign::Run run = run_of(R"(mock-intel -- countersign stat -b likwid -e llc.misses -o run.json -- \
        region_steps begin before touch 1000 end before begin work clear 0xc1 end work begin after touch 1000 end after)");
    EXPECT_EQ(run.reading("llc.misses", "work")->quality, Quality::unavailable);
    EXPECT_THAT(run.reading("llc.misses", "work")->reason, HasSubstr("went backwards"));
    for (const char* region : {"before", "after"})
        EXPECT_THAT(reading_value(run, "llc.misses", region), mock_count(70, 1000, marker_pages)) << region;
}

TEST_F(LikwidOnRegisters, WithholdsOnlyTheTotalThatWentBackwards) {
    // The first marker makes countersign read the totals.
    const countersign::Run run =
        heavy_run_of("touch 40000 begin mark end mark touch 40000", "MOCK_INTEL_NO_OVERFLOW_FLAGS=1");
    EXPECT_EQ(run.reading("llc.misses")->quality, Quality::unavailable);
    EXPECT_THAT(run.reading("llc.misses")->reason, HasSubstr("went backwards"));
    EXPECT_THAT(reading_value(run, "cycles"), mock_count(20000, 80000, set_up_pages));
}

TEST_F(LikwidOnRegisters, RefusesAnIceLakeWithThreeFixedCounters) {
    const ShellResult result = shell("mock-intel --model 0x7e -- countersign stat -b likwid -e r412e -- echo ran");
    EXPECT_EQ(result.status, 125);
    EXPECT_THAT(result.err, HasSubstr("lacks its fixed counter FIXC3"));
}

TEST_F(LikwidOnRegisters, StartsADaemonThatHasTheCapabilityInPlaceOfSetuid) {
    // This daemon only shows that it was started.
    write("bin/likwid-accessD", "#!/bin/sh\n: >started\n");
    const auto starts_with_capability = [&](const std::string& capability) {
        return shell("chmod +x bin/*; PATH=$PWD/bin:$PATH:/usr/sbin; setcap " + capability + R"(+ep bin/* || exit 77
            MOCK_INTEL_FAULT=denied mock-intel -- countersign stat -b likwid -e cycles -- true; ls started)");
    };
    const ShellResult useless = starts_with_capability("cap_wake_alarm");
    if (useless.status == 77) GTEST_SKIP() << "cannot give a file a capability: " << useless.err;
    EXPECT_EQ(useless.out, "");
    EXPECT_THAT(useless.err, HasSubstr("CAP_SYS_RAWIO"));
    EXPECT_EQ(starts_with_capability("cap_sys_rawio").out, "started\n");
}

TEST(LikwidWraps, AreNotGuessedWhereTheFlagCannotTell) {
    using likwid::Overflow;
    using likwid::true_increase;
    using namespace std::chrono_literals;
    constexpr std::uint64_t range = std::uint64_t{1} << 48U;
    EXPECT_EQ(true_increase(5, Overflow::missed_by_likwid, range, 1min), range + 5);
    EXPECT_EQ(true_increase(5, Overflow::missed_by_likwid, range, 1h), std::nullopt);
    EXPECT_EQ(true_increase(5, Overflow::none, range, 1h), 5U);
    // Without flags, LIKWID reports a cleared register as most of a turn.
    EXPECT_EQ(true_increase(range - 5, Overflow::unknown, range, 1s), std::nullopt);
    EXPECT_EQ(true_increase(5, Overflow::unknown, range, 1s), 5U);
}

class LikwidOnPerfEvent : public Likwid {
protected:
    void SetUp() override {
        Likwid::SetUp();
        if (!IsSkipped() && !likwid_uses_perf_event()) GTEST_SKIP() << "this LIKWID is not built for perf_event";
    }
};

TEST_F(LikwidOnPerfEvent, CountsAnOrdinaryUsersTasksAndNoOthers) {
    const countersign::Run run = run_of(R"(mkfifo start done
        (read -r <start; for cpu in $(seq 0 $(($(nproc) - 1))); do taskset -c $cpu touch_pages 20000; done; echo >done) &
        chmod a+rw start done
        unprivileged mock-intel -- countersign stat -b likwid -e llc.misses -o run.json -- \
            sh -c 'echo >start; read -r line <done; exec region_steps begin work touch 5000 end work')");
    EXPECT_THAT(reading_value(run, "llc.misses", "work"), mock_count(70, 5000, marker_pages));
    EXPECT_THAT(reading_value(run, "llc.misses"), mock_count(70, 5000, set_up_pages));
    for (const Reading& reading : run.readings) {
        EXPECT_EQ(reading.quality, Quality::counted);
        EXPECT_EQ(reading.scope, Scope::task);
    }
    EXPECT_THAT(run.caveats, ::testing::Not(::testing::Contains(HasSubstr("counts CPUs"))));
}

TEST_F(LikwidOnPerfEvent, GivesEachProcessOfACommandItsRegions) {
    const countersign::Run run = run_of(R"(mock-intel -- countersign stat -b likwid -e llc.misses -o run.json -- \
        sh -c 'for name in a b; do region_steps begin $name touch 1000 sleep 1 end $name & done; wait')");
    for (const char* region : {"a", "b"})
        EXPECT_THAT(reading_value(run, "llc.misses", region), mock_count(70, 1000, marker_pages)) << region;
}

TEST_F(LikwidOnPerfEvent, ScalesWhatWasMultiplexedAndWithholdsWhatNeverRan) {
    const std::string command =
        " mock-intel -- countersign stat -b likwid -e llc.misses -o run.json -- region_steps begin work touch 50000 "
        "end work";
    const countersign::Run multiplexed = run_of("MOCK_INTEL_FAULT=multiplex" + command);
    const countersign::Run never = run_of("MOCK_INTEL_FAULT=never" + command);
    for (const std::optional<std::string>& region : {std::optional<std::string>{"work"}, {}}) {
        EXPECT_EQ(multiplexed.reading("llc.misses", region)->quality, Quality::scaled);
        EXPECT_NEAR(multiplexed.reading("llc.misses", region)->running_share.value_or(0), 0.5, 0.01);
        EXPECT_EQ(never.reading("llc.misses", region)->quality, Quality::unavailable);
    }
    EXPECT_NEAR(reading_value(multiplexed, "llc.misses", "work"), 70 * 50000, 70 * 1000);
}

TEST_F(LikwidOnPerfEvent, WithholdsTheCountsOfAnUnreadableProgram) {
    const countersign::Run run = run_of(R"(cp /bin/true secret; chmod 111 secret
        unprivileged mock-intel -- countersign stat -b likwid -e llc.misses -o run.json -- ./secret)");
    EXPECT_EQ(run.reading("llc.misses")->quality, Quality::unavailable);
    EXPECT_THAT(run.reading("llc.misses")->reason, HasSubstr("unreadable"));
}

TEST_F(LikwidOnPerfEvent, BlamesPerfEventsPermissionsForARefusal) {
    const ShellResult result =
        shell("MOCK_INTEL_FAULT=denied unprivileged mock-intel -- countersign stat -b likwid -e cycles -- echo ran");
    EXPECT_EQ(result.status, 125);
    EXPECT_THAT(result.err, HasSubstr("perf_event_paranoid"));
    EXPECT_THAT(result.err, ::testing::Not(HasSubstr("Secure Boot")));
}

TEST_F(LikwidOnPerfEvent, RefusesTheCommandIfTheKernelRefusesOneEvent) {
    if (std::stoi(read_file("/proc/sys/kernel/perf_event_paranoid")) < 2) GTEST_SKIP() << "anyone may count the kernel";
    const ShellResult result =
        shell("unprivileged mock-intel -- countersign stat -b likwid -e cycles,llc.misses:uk -- echo ran");
    EXPECT_EQ(result.status, 125);
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, HasSubstr("could not open"));
}

}  // namespace
}  // namespace countersign::testing
