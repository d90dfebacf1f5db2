#include "mock_test.hpp"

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

}  // namespace
}  // namespace countersign::testing
