// Lines that threads fight over or hand on, in whole programs.

#include "simulated.hpp"

#include <countersign/hotspots.hpp>

namespace countersign::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;

class SharedData : public Simulator {
protected:
    [[nodiscard]] countersign::Run recorded(const std::string& arguments) const {
        return run_of(simulate("--cpu generic", "record") + "sim_sharing " + arguments);
    }
    static double sharing_share_of(const countersign::Run& run) {
        return reading_value(run, "model.sharing_cycles") / metric_value(run, "model_cycles");
    }
    [[nodiscard]] bool has_openmp() const { return shell("sim_openmp").status == 0; }
};

struct Fight {
    std::string name;
    SharingKind kind;
    std::string object;
    bool uses_openmp = false;
};
void PrintTo(const Fight& fight, std::ostream* out) { *out << fight.name; }

class Fights : public SharedData, public ::testing::WithParamInterface<Fight> {};

TEST_P(Fights, AreTheFirstRowAndTheirMendedTwinsHaveNone) {
    const Fight& fight = GetParam();
    if (fight.uses_openmp && !has_openmp()) GTEST_SKIP() << "this compiler has no OpenMP";
    const countersign::Run run = recorded(fight.name + " 400000");
    ASSERT_FALSE(run.shared_lines.empty());
    const SharedLine& line = run.shared_lines.front();
    EXPECT_EQ(line.sharing, fight.kind);
    EXPECT_THAT(line.uses.front().object, HasSubstr(fight.object));
    const Site& first = run.sites.front();
    EXPECT_EQ(diagnose(first.counts, run)->wait, Wait::sharing);
    EXPECT_THAT(shell(fmt::format("sed -n {}p {}", first.line, quoted_word(first.file))).out,
                ::testing::ContainsRegex("// fights:.* " + fight.name));

    const countersign::Run mended = recorded(fight.name + " 400000 mended");
    EXPECT_LT(sharing_share_of(mended), 0.01);
    EXPECT_GT(metric_value(run, "model_cycles"), 1.5 * metric_value(mended, "model_cycles"));
}

INSTANTIATE_TEST_SUITE_P(Sharing, Fights,
                         ::testing::Values(Fight{"atomic_counters", SharingKind::false_sharing, "counters"},
                                           Fight{"one_counter", SharingKind::true_sharing, "counters"},
                                           Fight{"plain_counters", SharingKind::false_sharing, "plain"},
                                           Fight{"phases", SharingKind::false_sharing, "plain"},
                                           Fight{"partial_sums", SharingKind::false_sharing, "sums", true},
                                           Fight{"histogram", SharingKind::true_sharing, "bins", true},
                                           Fight{"interleaved", SharingKind::false_sharing, "bins", true},
                                           Fight{"spin_locks", SharingKind::false_sharing, "locks"},
                                           Fight{"reader", SharingKind::false_sharing, "counters"},
                                           Fight{"reference_count", SharingKind::true_sharing, "heap from"},
                                           Fight{"heap_neighbours", SharingKind::false_sharing, "heap from"}),
                         [](const auto& each) { return each.param.name; });

// The sizes put a thread's share well below the length of a turn, near it, and far above.
TEST_F(SharedData, ThatThreadsUseOneAfterAnotherCostsNextToNothing) {
    for (const std::string name :
         {"read_only", "by_join", "by_barrier", "by_semaphore", "by_flag", "by_mutex", "handed_over", "reused_block"})
        for (const std::string rounds : {" 5000", " 50000", " 500000"})
            EXPECT_LT(sharing_share_of(run_of(simulate("--cpu generic") + "sim_sharing " + name + rounds)), 0.01)
                << name << rounds;
}

TEST_F(SharedData, MissesOnceForEachWriteOfTheOtherThread) {
    const std::string start = simulate("-e l1d.sharing_misses,l1d.false_sharing_misses") + "sim_sharing ";
    const Totals apart = totals_of(run_of(start + "atomic_counters 1000000"));
    EXPECT_NEAR(apart.at("l1d.sharing_misses"), 1.95e6, 0.05e6);
    EXPECT_NEAR(apart.at("l1d.false_sharing_misses"), apart.at("l1d.sharing_misses"), 100);
    const Totals together = totals_of(run_of(start + "one_counter 1000000"));
    EXPECT_NEAR(together.at("l1d.sharing_misses"), 1.95e6, 0.05e6);
    EXPECT_LT(together.at("l1d.false_sharing_misses"), 100);
    EXPECT_LT(totals_of(run_of(start + "atomic_counters 1000000 mended")).at("l1d.sharing_misses"), 100);
    EXPECT_GT(totals_of(run_of(start + "atomic_counters 20000")).at("l1d.false_sharing_misses"), 10000);
}

TEST_F(SharedData, UnderOneMutexIsTrueSharingOfTheMutex) {
    const countersign::Run run = recorded("one_mutex 200000");
    EXPECT_THAT(run.shared_lines.at(0).uses.at(0).object, EndsWith("mutexes"));
    EXPECT_LT(reading_value(run, false_sharing_misses), 0.01 * reading_value(run, sharing_misses));
    EXPECT_GT(sharing_share_of(run), 0.2);
}

// The barrier's own line changes cores a few times a round too.
TEST_F(SharedData, MissesOnceAHandOverInL1AndL2ButNotInTheLastLevel) {
    const Totals added = per_thousand_rounds(
        simulate("-e l1d.sharing_misses,l1d.false_sharing_misses,l1d.load_misses,l2.load_misses,llc.misses") +
            "sim_threads hand_over",
        200);
    for (const char* event : {"l1d.sharing_misses", "l1d.load_misses", "l2.load_misses"})
        EXPECT_NEAR(added.at(event), 258'000, 2000) << event;
    EXPECT_EQ(added.at("l1d.false_sharing_misses"), 0);
    EXPECT_EQ(added.at("llc.misses"), 0);

    const SharedLine line =
        run_of(simulate("-e l1d.sharing_misses", "record") + "sim_threads hand_over 200").shared_lines.at(0);
    EXPECT_EQ(line.sharing, SharingKind::hand_over);
    EXPECT_NEAR(count_of(line.counts, sharing_misses), 199 * 256, 256);
    ASSERT_EQ(line.uses.size(), 2U);
    EXPECT_THAT(line.uses[0].object, EndsWith("message"));
    for (const LineUse& use : line.uses) EXPECT_EQ(use.thread, use.writes != 0 ? 0U : 1U);
}

TEST_F(SharedData, IsAFourthCauseAndItsSitesAddUp) {
    const countersign::Run run = run_of(simulate("", "record") + "sim_threads pool 1000");
    EXPECT_GT(reading_value(run, sharing_misses), 10000);
    for (const std::string level : {"l1d.", "l2."}) {
        const auto total = [&](const char* what) { return reading_value(run, level + what + "_misses"); };
        EXPECT_EQ(total("cold") + total("capacity") + total("conflict") + total("sharing"),
                  total("load") + total("store"));
    }
    Counts sums;
    for (const Site& site : run.sites) add_counts(sums, site.counts);
    for (const auto& [event, total] : totals_of(run))
        EXPECT_EQ(count_of(sums, event), event != model_variance ? total : 0) << event;
}

TEST_F(SharedData, IsNamedWithItsThreadsOffsetsAndCureInEveryFormat) {
    std::vector<LineUse> uses = recorded("atomic_counters 200000").shared_lines.at(0).uses;
    std::ranges::sort(uses, {}, &LineUse::thread);
    ASSERT_EQ(uses.size(), 2U);
    EXPECT_EQ(std::pair(uses[0].offset, uses[1].offset), std::pair(std::optional{0UL}, std::optional{8UL}));
    EXPECT_THAT(uses[1].bytes, ElementsAre(8, 9, 10, 11, 12, 13, 14, 15));
    for (const std::string command :
         {"report run.json", "report run.json --format html", "report run.json --format csv",
          "merge run.json run.json -o both.json && countersign report both.json"})
        EXPECT_THAT(shell("countersign " + command).out,
                    AllOf(HasSubstr("false sharing"), HasSubstr("thread 2 writes bytes 8-15 of the line"),
                          HasSubstr("counters + 8) at sharing.cpp:"), HasSubstr("alignas(64)")))
            << command;

    const auto report_on = [&](const std::string& name) {
        static_cast<void>(recorded(name + " 200000"));
        return shell("countersign report run.json").out;
    };
    EXPECT_THAT(report_on("one_counter"), AllOf(HasSubstr("padding will not help"), Not(HasSubstr("alignas"))));
    EXPECT_THAT(report_on("reader"), AllOf(HasSubstr("thread 2 reads bytes 8-15"), HasSubstr("what is only read")));
    EXPECT_THAT(report_on("by_barrier"), Not(HasSubstr("Shared cache lines")));
}

}  // namespace
}  // namespace countersign::testing
