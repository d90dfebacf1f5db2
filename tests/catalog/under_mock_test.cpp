#include "fixture.hpp"

namespace countersign::testing {
namespace {

/// The mock counts a weight for each page fault: 70 for r412e, 110 for r4f2e, 50 for r20d1 and 300 for r02d1.
class UnshippedCpu : public ShellTest {
protected:
    void SetUp() override {
        REQUIRE_MOCK();
        write("config/countersign/cpus/new.yaml", R"(cpu: new
match: {vendor: GenuineIntel, family: 6, models: [0xfe]}
counters: 2
events:
  MISS: {event: 0x2e, umask: 0x41}
  REFERENCE: {event: 0x2e, umask: 0x4f}
  LOAD_MISS: {event: 0xd1, umask: 0x20}
  LOAD_HIT: {event: 0xd1, umask: 0x02}
portable:
  llc.misses: MISS
  llc.load_misses: LOAD_MISS
  loads: REFERENCE + LOAD_HIT - LOAD_MISS
)");
    }

    [[nodiscard]] countersign::Run counted(const std::string& options, const std::string& command = "true",
                                           const std::string& variables = "") const {
        return run_of(fmt::format("{} mock-intel --model 0xfe -- countersign stat -o run.json {} -- {}", variables,
                                  options, command));
    }
};

TEST_F(UnshippedCpu, IsCountedFromItsFileAlone) {
    const countersign::Run run = counted("-e llc.misses,load_miss,page_faults -M share=MISS/page_faults");
    EXPECT_EQ(run.machine.cpu, "new");
    EXPECT_EQ(reading_value(run, "load_miss"), 50 * reading_value(run, "page_faults"));
    EXPECT_EQ(run.reading("llc.misses")->encoding, "r412e");
    EXPECT_EQ(metric_value(run, "share"), 70);
    EXPECT_EQ(run.metric("share")->quality, Quality::counted);
}

TEST_F(UnshippedCpu, TakesEventsAsPerfSpellsThem) {
    const countersign::Run run = counted("-e '{cpu/event=0x2e,umask=0x4f/,page-faults}'");
    EXPECT_EQ(reading_value(run, "cpu/event=0x2e,umask=0x4f/"), 110 * reading_value(run, "page_faults"));
}

TEST_F(UnshippedCpu, ReportsWhatItsFileLacksAsUnavailable) {
    const countersign::Run run = counted("");
    EXPECT_EQ(run.reading("llc.load_misses")->backend, "perf_event");
    EXPECT_EQ(run.reading("l2.load_misses")->quality, Quality::unavailable);
    EXPECT_THAT(run.metric("llc.miss_rate")->reason, HasSubstr("needs l2.load_misses"));
}

TEST_F(UnshippedCpu, RunsTheProgramOncePerPass) {
    const countersign::Run run = counted("--passes -e MISS,REFERENCE,LOAD_MISS,LOAD_HIT,r1", "sh -c 'echo >>runs'");
    EXPECT_EQ(read_file(path("runs")), "\n\n\n");
    EXPECT_EQ(run.readings.size(), 5U);
    for (const Reading& reading : run.readings) EXPECT_EQ(reading.quality, Quality::counted);
    EXPECT_THAT(run.caveats, Contains(HasSubstr("over 3 runs")));
}

TEST_F(UnshippedCpu, MarksAMetricOfMultiplexedCounts) {
    const countersign::Run run = counted("-M x=REFERENCE/MISS", "true", "MOCK_INTEL_FAULT=multiplex");
    EXPECT_NEAR(metric_value(run, "x"), 110.0 / 70, 0.001);
    EXPECT_EQ(run.metric("x")->quality, Quality::scaled);
}

TEST_F(UnshippedCpu, GivesAMarkedProgramHalfTheCountersInEachPassAndAddsThePiecesUp) {
    const countersign::Run run = counted("--passes -e loads", "marked_pages");
    EXPECT_THAT(run.caveats, Contains(HasSubstr("over 3 runs")));
    EXPECT_EQ(reading_value(run, "loads", "touch"), 100 * (110 + 300 - 50));
    EXPECT_EQ(run.reading("loads")->quality, Quality::counted);
    EXPECT_EQ(run.reading("loads")->encoding, "r4f2e+r2d1-r20d1");
    EXPECT_THAT(to_json(run), Not(HasSubstr("(part")));
}

}  // namespace
}  // namespace countersign::testing
