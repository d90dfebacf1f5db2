#include <countersign/counters.hpp>

#include <sys/wait.h>

#include <cmath>
#include <thread>

#include "fresh_pages.hpp"
#include "region_test.hpp"

namespace countersign::testing {
namespace {

double faults_of(Counters& counters, std::size_t pages) {
    touch_pages(1);
    counters.reset();
    touch_pages(pages);
    return counters.read()["page_faults"].value.value();
}

TEST(Counters, CountFromTheLastResetAndGoOnAfterARead) {
    Counters counters({"page_faults", "elapsed"});
    faults_of(counters, 1);
    EXPECT_THAT(faults_of(counters, 100), faults(100));
    counters.reset();
    touch_pages(10);
    const Readings first = counters.read();
    touch_pages(5);
    const Readings second = counters.read();
    EXPECT_THAT(first["page_faults"].value.value(), faults(10));
    EXPECT_THAT(second["page_faults"].value.value(), faults(15));
    EXPECT_GT(second["elapsed"].value, 0);
    EXPECT_THROW((void)first["cycles"], Error);
}

TEST(Counters, LeaveKeptReadingsAloneAndHideTheCostOfKeepingThem) {
    constexpr std::size_t reads = 2000;
    Counters counters({"page_faults"});
    std::vector<Readings> kept(reads);
    for (int round = 0; round < 2; ++round) {
        counters.reset();
        for (std::size_t i = 0; i < (round == 0 ? 8 : reads); ++i) {
            touch_pages(1);
            kept[i] = counters.read();
        }
    }
    for (std::size_t i = 0; i < reads; ++i)
        ASSERT_THAT(kept[i]["page_faults"].value.value(), faults(static_cast<double>(i + 1)));
}

TEST(Counters, GiveTheSameTaskClockAloneAndBesideAnotherEvent) {
    Counters alone({"task_clock"});
    Counters beside({"task_clock", "page_faults"});
    touch_pages(5000);
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
    touch_pages(5000);
    const double inner = beside.read()["task_clock"].value.value();
    const double outer = alone.read()["task_clock"].value.value();
    EXPECT_GT(inner, 0.5 * outer);
    EXPECT_LE(inner, outer);
}

TEST(Counters, NameTheCauseWhenTheyCannotCount) {
    using ::testing::ThrowsMessage;
    EXPECT_THAT([] { const Counters counters({"page_fault"}); }, ThrowsMessage<Error>(HasSubstr("page_faults")));
    EXPECT_THAT([] { const Counters counters({"page_faults"}, {.backend = "perf_evnt"}); },
                ThrowsMessage<Error>(HasSubstr("perf_event")));
    EXPECT_THAT([] { const Counters counters({"l1d.cold_misses"}); },
                ThrowsMessage<Error>(HasSubstr("countersign stat -b simulator")));
}

TEST(Counters, FollowTheThreadThatResetsThemAndRefuseAnother) {
    Counters counters({"page_faults"});
    faults_of(counters, 1);
    std::jthread{[&] {
        EXPECT_THAT(counters.read()["page_faults"].reason, HasSubstr("another thread"));
        faults_of(counters, 1);
        EXPECT_THAT(faults_of(counters, 30), faults(30));
    }};
}

TEST(Counters, CountAForkedChildAfterItResetsThem) {
    Counters counters({"page_faults"});
    if (::fork() == 0) {
        const bool refused = !counters.read()["page_faults"].value;
        faults_of(counters, 1);
        std::_Exit(refused && faults(30).Matches(faults_of(counters, 30)) ? 0 : 1);
    }
    int status = -1;
    ::wait(&status);
    EXPECT_EQ(status, 0);
}

TEST(Counters, CoverTheWholeProcessWhenAsked) {
    Counters process({"page_faults"}, {.coverage = Coverage::process});
    Counters thread({"page_faults"});
    std::thread{[] { touch_pages(5000); }}.join();
    EXPECT_GE(process.read()["page_faults"].value, 5000);
    EXPECT_LT(thread.read()["page_faults"].value, 2500);
}

/// Each read costs 7, and the work between reads is whatever the test adds.
class Odometer : public CounterBackend {
public:
    static inline std::uint64_t total = UINT64_MAX - 200;

    [[nodiscard]] std::string_view name() const noexcept override { return "odometer"; }
    [[nodiscard]] std::string_view summary() const noexcept override { return "for tests"; }
    [[nodiscard]] Traits traits() const override { return {.snapshots = true}; }
    [[nodiscard]] std::optional<Obstacle> why_not(const Counter& /*counter*/) const override { return std::nullopt; }
    [[nodiscard]] std::unique_ptr<Snapshotter> snapshot(const Plan& /*plan*/, Coverage /*coverage*/) override {
        struct Reader : Snapshotter {
            bool read(std::span<Tally> totals) noexcept override {
                totals[0].count = total += 7;
                return true;
            }
        };
        return std::make_unique<Reader>();
    }
};

TEST(Counters, SubtractAndRecordTheirOwnCostOnARegisteredBackendWhoseTotalWraps) {
    Plugins plugins;
    plugins.add(std::make_unique<Odometer>());
    Counters counters({"miles"}, {.backend = "odometer", .plugins = plugins});
    EXPECT_EQ(counters.read()["miles"].value, 0);
    Odometer::total += 1000;
    const EventValue miles = counters.read()["miles"];
    EXPECT_EQ(miles.value, 1000);
    EXPECT_EQ(miles.overhead, 2 * 7);
}

TEST(CCounters, OpenResetAndRead) {
    countersign_counters* counters = countersign_open("page_faults, task_clock", nullptr, 0);
    ASSERT_NE(counters, nullptr) << countersign_error();
    int status = -1;
    for (int round = 0; round < 2; ++round) {
        countersign_reset(counters);
        touch_pages(25);
        status = countersign_read(counters);
    }
    countersign_reset(counters);
    EXPECT_EQ(status, 0);
    EXPECT_THAT(countersign_value(counters, "page_faults"), faults(25));
    EXPECT_GT(countersign_value(counters, "task_clock"), 0);
    EXPECT_STREQ(countersign_quality(counters, "page_faults"), "counted");
    EXPECT_TRUE(std::isnan(countersign_value(counters, "cycles")));
    EXPECT_THAT(countersign_error(), HasSubstr("cycles"));
    countersign_close(counters);
}

TEST(CCounters, ReportErrorsWithoutExceptions) {
    EXPECT_EQ(countersign_open("no_such_event", "", 0), nullptr);
    EXPECT_THAT(countersign_error(), HasSubstr("no_such_event"));
    EXPECT_EQ(countersign_open(nullptr, nullptr, 0), nullptr);
    EXPECT_EQ(countersign_open("page_faults", nullptr, 64), nullptr);
    countersign_reset(nullptr);
    EXPECT_EQ(countersign_read(nullptr), -1);
    EXPECT_THAT(countersign_error(), HasSubstr("NULL"));
    countersign_close(nullptr);
}

class MockedCounters : public RegionTest {
protected:
    void SetUp() override {
        if (is_sanitized) GTEST_SKIP() << "the mock multiplies page faults, to which a sanitizer adds";
        REQUIRE_MOCK();
    }
};

TEST_F(MockedCounters, ProgramTheCpuFilesEncodingAloneOrUnderStat) {
    for (const std::string stat : {"", "countersign stat -e llc.misses -- ", "countersign stat -e page_faults -- "})
        EXPECT_EQ(shell("mock-intel -- " + stat + "region_scenes counters 100").out, "perf_event 7000\n") << stat;
}

TEST_F(MockedCounters, RegionsSayWhenTheyWereScaledOrNeverRan) {
    const std::string command =
        " mock-intel -- countersign stat -b perf_event -s default -o run.json -- region_scenes nested";
    const auto scaled = run_of("MOCK_INTEL_FAULT=multiplex" + command);
    EXPECT_EQ(scaled.reading("llc.misses", "inner")->quality, Quality::scaled);
    EXPECT_NEAR(reading_value(scaled, "llc.misses", "inner"), 30 * 70, 21);
    EXPECT_EQ(run_of("MOCK_INTEL_FAULT=never" + command).reading("llc.misses", "inner")->quality, Quality::unavailable);
}

}  // namespace
}  // namespace countersign::testing
