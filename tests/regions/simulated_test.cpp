#include <countersign/plugin.hpp>

#include "region_test.hpp"

namespace countersign::testing {
namespace {

class SimulatedRegion : public RegionTest {
protected:
    void SetUp() override {
        if (is_sanitized) GTEST_SKIP() << "a sanitized program cannot run under Valgrind";
        REQUIRE_SIMULATOR();
    }
    static constexpr const char* stat_simulated =
        "countersign stat -b simulator --cache l1i=32K:8,l1d=32K:8,l2=256K:4,llc=8M:16 -o run.json "
        "-e instructions,loads,stores,l1i.misses,l1d.load_misses,l1d.store_misses,llc.misses -- ";
};

/// Unoptimised, clang keeps `this` of an inlined member function on the stack, which is the program's own access.
#ifdef __clang__
constexpr bool spills_this = true;
#else
constexpr bool spills_this = false;
#endif

TEST_F(SimulatedRegion, ThatIsEmptyReadsZeroWhereverItLiesAndHoweverItWasCompiled) {
    for (const std::string program : {"region_empty_O0", "region_empty_O2"}) {
        const auto run = run_of(stat_simulated + program + " >out");
        const bool spills = spills_this && program.ends_with("O0");
        EXPECT_EQ(run.regions.size(), 9U);
        for (const Reading& reading : run.readings) {
            if (!reading.region) continue;
            // An enclosing region has code of its own, and an unoptimised call passes its argument through a register.
            const bool is_code =
                !reading.event.starts_with("l1d") && reading.event != "loads" && reading.event != "stores";
            double slack = is_code && reading.region == "outer" ? 1 : 0;
            if (reading.event == "instructions" && program.ends_with("O0")) slack = 3;
            if (reading.event == "stores" && spills) slack = 1;
            EXPECT_LE(reading.value.value(), slack) << program << ": " << reading.event << " in " << *reading.region;
            EXPECT_EQ(reading.quality, Quality::simulated);
        }
        EXPECT_EQ(run.reading("loads", "first")->overhead, 1) << "the call reads its target from a table";
        EXPECT_EQ(read_file(path("out")), spills ? "1 0 0 " : "0 0 0 ") << program;
    }
}

TEST_F(SimulatedRegion, FindsTheCachesAsTheProgramLeftThem) {
    // Six of L1's eight ways: the program's stack and the calls' table of targets fit beside them.
    const auto run = run_of(std::string{stat_simulated} + "region_scenes rereads 24576");
    EXPECT_EQ(reading_value(run, "loads", "again"), 24576 / 64);
    EXPECT_EQ(reading_value(run, "l1d.load_misses", "again"), 0);
}

TEST_F(SimulatedRegion, FollowsForksAndThreads) {
    EXPECT_EQ(calls_of(run_of(std::string{stat_simulated} + "region_scenes forks 2"), "work"), 3U);
    const auto run = run_of(std::string{stat_simulated} + "region_scenes openmp");
    EXPECT_GE(reading_value(run, "stores", "whole"), 8000);
    EXPECT_LT(reading_value(run, "stores", "whole"), 10000) << "the OpenMP runtime adds up to 1,500";
    EXPECT_THAT(run.caveats, Contains(AllOf(HasSubstr("region 'around';"), HasSubstr("whole-process"))));
}

TEST_F(SimulatedRegion, IsUnavailableThroughABackendWithoutSnapshots) {
    REQUIRE_PROGRAM("valgrind");
    const auto run = run_of("countersign stat -b cachegrind -e loads -o run.json -- region_scenes nested");
    EXPECT_EQ(calls_of(run, "inner"), 6U);
    EXPECT_EQ(run.reading("loads", "inner")->quality, Quality::unavailable);
    EXPECT_THAT(run.reading("loads", "inner")->remedy, HasSubstr("-b simulator"));
}

}  // namespace
}  // namespace countersign::testing
