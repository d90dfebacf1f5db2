#include "fixtures.hpp"

namespace countersign::testing {
namespace {

class Parts : public ShellTest {
protected:
    void SetUp() override {
        REQUIRE_SIMULATOR();
        ASSERT_EQ(shell("lib=$(dirname \"$(command -v countersign)\")/../lib; gcc -O2 -g -pthread -o parts -I" +
                        quoted_word(source_path("core/include")) + ' ' + program_source("parts.c") +
                        R"( -L"$lib" -Wl,-rpath,"$lib" -lcountersign)")
                      .status,
                  0);
    }

    /// Of the run that was saved as whole.json.
    [[nodiscard]] SavedRun part(const std::string& options) const {
        return run_of("countersign report whole.json -o run.json " + options);
    }
    static double misses_in_sweep(const SavedRun& run) {
        EXPECT_EQ(sum_over_sites(run, "l1d.load_misses"), reading_value(run, "l1d.load_misses"));
        return counts_by_function(run).at("sweep").at("l1d.load_misses");
    }
};

TEST_F(Parts, AreRegionsThatMayOverlapAndFunctions) {
    const SavedRun whole = run_of(record_l1_misses + "./parts && cp run.json whole.json");
    EXPECT_THAT(misses_in_sweep(whole), sweeps(40));
    EXPECT_THAT(stacks_of(whole, 4000), AllOf(Contains(Pair("main;sweep", sweeps(21))),
                                              Contains(Pair("main;with_markers;solve;sweep", sweeps(11)))));
    const SavedRun solve = part("--region solve");
    EXPECT_THAT(misses_in_sweep(solve), sweeps(11));
    EXPECT_NEAR(reading_value(solve, "l1d.load_misses"), reading_value(whole, "l1d.load_misses", "solve"), 5);
    EXPECT_THAT(solve.objects, Not(Contains(::testing::Field(&DataObject::name, "setup_data"))));
    EXPECT_THAT(misses_in_sweep(part("--region overlap")), sweeps(5));
    EXPECT_THAT(misses_in_sweep(part("--region threads")), sweeps(2));
    EXPECT_THAT(misses_in_sweep(part("--function solve")), sweeps(15));
    EXPECT_THAT(misses_in_sweep(part("--function solve --region overlap")), sweeps(1));
    EXPECT_THAT(misses_in_sweep(run_of(record_l1_misses + "--region solve ./parts")), sweeps(11));
    EXPECT_THAT(shell("countersign diff whole.json run.json").err, HasSubstr("the whole against region solve"));
}

TEST_F(Parts, ThatDoNotExistAreRefusedAndLoseNoRecording) {
    const ShellResult recorded = shell(record_l1_misses + "--region sovle ./parts");
    EXPECT_EQ(recorded.status, 125);
    const SavedRun run = load_run(path("run.json"));
    EXPECT_THAT(misses_in_sweep(run), sweeps(40));
    EXPECT_THAT(run.caveats, Contains(AllOf(HasSubstr("whole program"), HasSubstr("did you mean 'solve'"))));
    const ShellResult reported = shell("countersign report run.json --function swep");
    EXPECT_EQ(reported.status, 125);
    EXPECT_THAT(reported.err, HasSubstr("did you mean 'sweep'"));
}

TEST_F(Parts, AreMarkedByCallgrindsRequests) {
    const SavedRun counted =
        run_of("countersign stat -e l1d.load_misses" + small_caches + "-o run.json ./parts requests");
    ASSERT_EQ(shell(record_l1_misses + "./parts requests && cp run.json whole.json").status, 0);
    for (const auto& [region, rounds] : {std::pair{"bench", 10}, {"instrumented", 11}, {"collected", 3}}) {
        EXPECT_THAT(reading_value(counted, "l1d.load_misses", region), sweeps(rounds)) << region;
        EXPECT_THAT(misses_in_sweep(part(std::string{"--region "} + region)), sweeps(rounds)) << region;
    }
    EXPECT_EQ(counted.regions.back().calls, 3U);
}

TEST_F(Parts, OfSamplesAreTheNamedRegionOrAnyFunction) {
    REQUIRE_PERF_EVENTS();
    const auto faults_in = [&](const std::string& options) {
        const SavedRun run = run_of("countersign record -e page_faults -o run.json " + options + " ./parts");
        EXPECT_THAT(run.objects, Not(Contains(::testing::Field(&DataObject::name, "setup_data")))) << options;
        return counts_by_function(run).at("sweep").at("page_faults");
    };
    // Each of its 64 pages is read and then written, and the first may be shared with other data.
    EXPECT_NEAR(faults_in("--region solve"), 128, 4);
    EXPECT_NEAR(faults_in("--function solve"), 128, 4);
    EXPECT_THAT(shell("countersign report run.json --region solve").err, HasSubstr("`record --region`"));
}

}  // namespace
}  // namespace countersign::testing
