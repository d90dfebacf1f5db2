#include "fixture.hpp"

namespace countersign::testing {
namespace {

class PerfEvent : public KernelTest {
protected:
    [[nodiscard]] double faults_of(const std::string& command) const {
        return reading_value(saved("unprivileged countersign stat -e page_faults -o run.json -- " + command),
                             "page_faults");
    }
    void SetUp() override { REQUIRE_ORDINARY_USER(); }
};

TEST_F(PerfEvent, FreshPagesAreEachOneFaultForAnOrdinaryUser) {
    EXPECT_NEAR(faults_of("touch-pages 5000") - faults_of("touch-pages 0000"), 5000, 8);
}

TEST_F(PerfEvent, EveryThreadIsCounted) {
    EXPECT_NEAR(faults_of("touch-pages 1000 8") - faults_of("touch-pages 0000 8"), 8000, 16);
}

TEST_F(PerfEvent, ATreeOfForksAndExecsSumsToItsParts) {
    const auto tree = [](const std::string& pages) {
        return "sh -c 'touch-pages $0 & (touch-pages $0; touch-pages $0); wait; exec touch-pages $0' " + pages;
    };
    EXPECT_NEAR(faults_of(tree("2000")) - faults_of(tree("0000")), 8000, 50);
}

class MockedPmu : public KernelTest {
protected:
    void SetUp() override { REQUIRE_MOCK(); }
    [[nodiscard]] countersign::Run with(const std::string& fault, const std::string& options) const {
        // Valgrind does not let a program trap CPUID, and `auto` may end up there.
        return saved("MOCK_INTEL_CPUID=patch MOCK_INTEL_FAULT=" + fault +
                     " mock-intel -- countersign stat -o run.json " + options + " -- touch-pages 1000");
    }
};

TEST_F(MockedPmu, AutoTakesPerfEventAndCountsPortableNativeAndRawEvents) {
    const countersign::Run run = with("", "-e page_faults,llc.misses,MEM_LOAD_RETIRED.L2_HIT,r4f2e,instructions");
    const double faults = reading_value(run, "page_faults");
    EXPECT_EQ(reading_value(run, "llc.misses"), 70 * faults);
    EXPECT_EQ(reading_value(run, "MEM_LOAD_RETIRED.L2_HIT"), 300 * faults);
    EXPECT_EQ(reading_value(run, "r4f2e"), 110 * faults);
    EXPECT_EQ(reading_value(run, "instructions"), 10000 * faults);
    EXPECT_EQ(run.reading("llc.misses")->quality, Quality::counted);
    EXPECT_EQ(run.reading("llc.misses")->encoding, "r412e");
    EXPECT_EQ(with("", "").readings.front().backend, "perf_event");
}

TEST_F(MockedPmu, MultiplexedCountsAreScaledAndMarked) {
    const countersign::Run run = with("multiplex", "-e page_faults,llc.misses -M twice=2*llc.misses");
    EXPECT_NEAR(reading_value(run, "llc.misses"), 70 * reading_value(run, "page_faults"), 2);
    EXPECT_EQ(run.reading("llc.misses")->quality, Quality::scaled);
    EXPECT_NEAR(run.reading("llc.misses")->running_share.value_or(0), 0.5, 0.001);
    EXPECT_EQ(run.metric("twice")->quality, Quality::scaled);
    EXPECT_EQ(run.reading("page_faults")->quality, Quality::counted);
}

TEST_F(MockedPmu, WhatWasNotCountedIsUnavailableWithItsReason) {
    for (const auto& [fault, reason] :
         {std::pair{"never", "never scheduled"}, {"dead", "reads 0"}, {"denied", "denied"}}) {
        const countersign::Run run = with(fault, "-b perf_event");
        EXPECT_EQ(run.reading("llc.misses")->quality, Quality::unavailable) << fault;
        EXPECT_THAT(run.reading("llc.misses")->reason, HasSubstr(reason));
        EXPECT_EQ(run.metric("llc.mpki")->quality, Quality::unavailable) << fault;
    }
}

TEST_F(MockedPmu, ANamedEventThatCannotBeCountedIsRefusedAndAutoTakesTheSimulator) {
    REQUIRE_SIMULATOR();
    for (const std::string fault : {"dead", "denied"}) {
        EXPECT_EQ(
            script("MOCK_INTEL_FAULT=" + fault + " mock-intel -- countersign stat -b perf_event -e llc.misses true")
                .status,
            125);
        EXPECT_EQ(with(fault, "-e llc.misses").reading("llc.misses")->quality, Quality::simulated);
    }
}

TEST_F(MockedPmu, DoctorExposesAPmuThatReadsZero) {
    const auto row = [&](const std::string& fault) {
        return script("MOCK_INTEL_FAULT=" + fault + " mock-intel -- countersign doctor -b perf_event --format csv").out;
    };
    EXPECT_THAT(row(""), HasSubstr("perf_event,works,4000 fresh pages gave"));
    EXPECT_THAT(row("dead"), AllOf(HasSubstr("perf_event,limited"), HasSubstr("reads 0")));
}

}  // namespace
}  // namespace countersign::testing
