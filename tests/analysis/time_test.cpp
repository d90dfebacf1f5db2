#include "fixtures.hpp"

#include <countersign/report.hpp>

namespace countersign::testing {
namespace {

class Waits : public ShellTest {
protected:
    void SetUp() override {
        REQUIRE_SIMULATOR();
        ASSERT_EQ(shell("gcc -O2 -fno-ipa-cp -g -o waits " + program_source("waits.c")).status, 0);
    }

    [[nodiscard]] SavedRun recorded(const std::string& arguments) const {
        return run_of("countersign record" + small_caches + "-o run.json -- ./waits " + arguments);
    }

    [[nodiscard]] ShellResult gate(const std::string& command, const std::string& before,
                                   const std::string& after) const {
        const std::string measure = "countersign " + command + small_caches;
        return shell(measure + "-o old.json -- ./waits " + before + " && " + measure + "-o new.json -- ./waits " +
                     after + " && countersign diff old.json new.json --fail-above 2%");
    }

    static void expect_first(const SavedRun& run, const std::string& function, Wait wait, const std::string& advice) {
        ASSERT_FALSE(run.sites.empty());
        EXPECT_EQ(run.sites.front().function, function);
        EXPECT_EQ(diagnose(run.sites.front().counts, run).value().wait, wait);
        EXPECT_THAT(report_table(run, false, 1), HasSubstr(advice));
    }
};

TEST_F(Waits, TheGateFailsAListThatIsScatteredThoughItMissesNoMore) {
    for (const std::string command : {"stat", "record"}) {
        const ShellResult slower = gate(command, "list 0", "list 1");
        EXPECT_EQ(slower.status, 1) << slower.out;
        EXPECT_THAT(slower.out, ::testing::StartsWith("Failed the gate of 2%\n  model_cycles: +"));
        EXPECT_THAT(slower.out, HasSubstr("dependent misses"));
        EXPECT_NEAR(reading_value(load_run(path("new.json")), "llc.load_misses") /
                        reading_value(load_run(path("old.json")), "llc.load_misses"),
                    1, 0.02);
        EXPECT_EQ(shell("countersign diff new.json old.json --fail-above 2%").status, 0);
    }
}

TEST_F(Waits, TheGatePassesAMovedStackAndHeap) {
    for (const std::string moved : {"24", "1000", "2200"}) {
        const ShellResult result = gate("record", "frames 8", "frames " + moved);
        EXPECT_EQ(result.status, 0) << result.out;
        EXPECT_THAT(result.out, Not(HasSubstr("not gated")));
    }
}

TEST_F(Waits, APrefetchRightBeforeItsLoadGainsNothingAndIsCalledLate) {
    const SavedRun plain = recorded("prefetched_list 0");
    const SavedRun prefetched = recorded("prefetched_list 1");
    EXPECT_LT(reading_value(prefetched, "llc.load_misses"), reading_value(plain, "llc.load_misses") / 50);
    EXPECT_NEAR(metric_value(prefetched, model_cycles) / metric_value(plain, model_cycles), 1, 0.02);
    EXPECT_EQ(prefetched.sites.at(0).line, plain.sites.at(0).line);
    expect_first(plain, "chase", Wait::chain, "each miss waits for the one before");
    expect_first(prefetched, "chase", Wait::prefetch, "the prefetch comes too late");
}

TEST_F(Waits, APrefetchFarEnoughAheadHidesTheMiss) {
    const SavedRun late = recorded("ahead 0");
    const SavedRun early = recorded("ahead 8");
    EXPECT_GT(metric_value(late, exposed_cycles), 0.6 * metric_value(late, model_cycles));
    EXPECT_LT(metric_value(early, exposed_cycles), 0.1 * metric_value(early, model_cycles));
    EXPECT_LT(metric_value(early, model_cycles), 0.4 * metric_value(late, model_cycles));
}

TEST_F(Waits, LookupsThatOverlapRankBelowAChaseWithFewerMissesAndAStream) {
    const SavedRun run = recorded("three");
    const auto functions = counts_by_function(run);
    const Counts& lookups = functions.at("look_up");
    EXPECT_GT(lookups.at("llc.load_misses"), 2 * functions.at("chase").at("llc.load_misses"));
    EXPECT_LT(3 * lookups.at(exposed_cycles), functions.at("chase").at(exposed_cycles));
    EXPECT_LT(2 * lookups.at(exposed_cycles), functions.at("sweep").at(exposed_cycles));
    EXPECT_EQ(diagnose(lookups, run).value().wait, Wait::overlap);
    EXPECT_EQ(diagnose(functions.at("sweep"), run).value().wait, Wait::bandwidth);
    EXPECT_THAT(report_table(run, false), AllOf(HasSubstr("limited by bandwidth"), Not(HasSubstr("look_up: saves"))));
}

TEST_F(Waits, ATimelineShowsPredictedTimeOnceAndPlotsIt) {
    const ShellResult lines = shell("countersign stat -I 20 -e model_cycles" + small_caches + "-- ./waits list 1 2>&1");
    EXPECT_THAT(lines.out, AllOf(::testing::ContainsRegex("time [ a-z]*model_cycles\n"), Not(HasSubstr("model."))));
    EXPECT_THAT(lines.out, Not(::testing::ContainsRegex("simulated +[0-9,]+ model_cycles")));
    const ShellResult plots = shell("countersign stat -I 20 -o line.jsonl" + small_caches +
                                    "-- ./waits list 1 && countersign report line.jsonl");
    EXPECT_THAT(plots.out, AllOf(HasSubstr("model_cycles per interval"), Not(HasSubstr("model."))));
}

TEST_F(Waits, TheTlbIsNamed) {
    const SavedRun run = run_of(
        "countersign record --cpu generic --cache l1i=32K:8,l1d=32K:8,l2=4M:16,llc=8M:16 -o run.json -- ./waits pages");
    expect_first(run, "visit_pages", Wait::tlb, "huge pages");
    EXPECT_THAT(report_table(recorded("list 1"), false, 1), Not(HasSubstr("huge pages")));
    EXPECT_THAT(report_table(recorded("pages"), false, 1), HasSubstr("huge pages"));
}

TEST_F(Waits, ConflictsOfScatteredPagesGetNoAdviceToPad) {
    const SavedRun run = recorded("prime");
    const Counts& counts = run.sites.at(0).counts;
    EXPECT_GT(counts.at("llc.conflict_misses"), counts.at("llc.capacity_misses") + counts.at("llc.cold_misses"));
    EXPECT_THAT(report_table(run, false), Not(HasSubstr(" pad")));
}

TEST_F(Waits, ARepeatedRecordingKeepsTheSitesOfItsMedianRun) {
    write("vary",
          "echo >>calls; case $(wc -l <calls) in 1) exec ./waits list 0;; 2) exec ./waits list 1;; *) exec ./waits "
          "prefetched_list 0;; esac");
    const SavedRun run = run_of("countersign record -r 3" + small_caches + "-o run.json -- sh vary");
    const std::vector<double>& chains = run.reading("model.chain_cycles")->samples;
    ASSERT_EQ(chains.size(), 3U);
    EXPECT_EQ(sum_over_sites(run, "model.chain_cycles"), chains[2]);
    EXPECT_EQ(reading_value(run, "model.chain_cycles"), chains[2]);
}

TEST_F(Waits, AShortRegionIsTimedInFullHoweverLongTheProgramHasRun) {
    write("marked.c", R"(#include <countersign/countersign.h>
static void multiply(long count) { for (long x = 1; count-- > 0;) __asm__ volatile("imul %0, %0" : "+r"(x)); }
int main(void) {
    for (int call = 0; call < 10; ++call) {
        for (long i = 0; i < 3000000; ++i) __asm__ volatile("nop");
        countersign_region_begin("short");
        multiply(20000);
        countersign_region_end("short");
    }
})");
    const SavedRun run =
        run_of("lib=$(dirname $(command -v countersign))/../lib; gcc -O2 marked.c -I" +
               quoted_word(source_path("core/include")) + " -L$lib -Wl,-rpath,$lib -lcountersign && countersign stat" +
               small_caches + "-o run.json -- ./a.out");
    EXPECT_GT(reading_value(run, model_variance) + metric_value(run, model_cycles), 3e7);
    EXPECT_EQ(reading_value(run, model_variance, "short"), 0);
    EXPECT_NEAR(metric_value(run, model_cycles, "short"), 10 * 20'000 * 3, 3000);
}

}  // namespace
}  // namespace countersign::testing
