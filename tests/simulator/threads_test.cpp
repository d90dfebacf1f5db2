// Threads in virtual time: their counts repeat, their waiting is not work, and they behave as they do alone.

#include "simulated.hpp"
#include "support/affinity.hpp"

#include <countersign/hotspots.hpp>

namespace countersign::testing {
namespace {

using Threads = Simulator;

/// Runs a command beside three busy loops.
std::string on_busy_machine(const std::string& command) {
    return "for _ in 1 2 3; do (while :; do :; done) & done; trap 'kill $(jobs -p)' EXIT; " + command;
}

TEST_F(Threads, GiveTheSameCountsOnAQuietAndABusyMachine) {
    for (const std::string program : {"pool 2000", "openmp 20", "queue 50000", "yield 100", "timed 10"}) {
        const std::string command = simulate() + "sim_threads " + program;
        const Totals quiet = totals_of(run_of(command));
        EXPECT_GT(quiet.at("instructions"), 2.5e6) << program;
        EXPECT_EQ(totals_of(run_of(on_busy_machine(command))), quiet) << program;
    }
}

TEST_F(Threads, OfAnUnchangedPoolPassTheGateAndGetNoCaveat) {
    const std::string command = simulate("", "record") + "sim_threads pool 2000";
    EXPECT_THAT(run_of(command + " && cp run.json old.json").caveats, Not(Contains(HasSubstr("thread"))));
    const ShellResult result =
        shell(on_busy_machine(command) + " && countersign diff old.json run.json --fail-above 0.1%");
    EXPECT_EQ(result.status, 0) << result.out << result.err;
}

// A turn is 1,000 rounds of six instructions. The first round of each wait counts too.
TEST_F(Threads, DoNoWorkWhileTheySpinHoweverTheyDoIt) {
    for (const std::string how : {"spin", "pause", "exchange", "yield"})
        EXPECT_NEAR(
            per_thousand_rounds(simulate("-e instructions") + "sim_threads " + how, 200).at("instructions") / 2000,
            6100, 100)
            << how;
}

// Such a wait counts, but it must not last for a whole turn of some 100,000 instructions.
TEST_F(Threads, ThatCountTheirTriesWithoutPausingGiveWaySoon) {
    const Totals added = per_thousand_rounds(simulate("-e instructions") + "sim_threads count", 200);
    EXPECT_LT(added.at("instructions") / 2000, 30000);
}

TEST_F(Threads, KeepEveryRoundOfALoopThatOnlyLooksLikeASpin) {
    const Totals added = per_thousand_rounds(simulate("-e stores,loads") + "sim_threads seem_to_spin", 100000);
    EXPECT_NEAR(added.at("stores"), 2 * 1000, 50);
    EXPECT_NEAR(added.at("loads"), 4 * 1000, 50);
}

TEST_F(Threads, MayUnmapWhatSuchALoopWrites) { expect_as_alone("sim_threads remap 1000", "ends yes\n"); }

TEST_F(Threads, WorkInProportionToATimeoutThatNeverEndsEarly) {
    const auto instructions_in = [&](const std::string& milliseconds) {
        EXPECT_EQ(shell(simulate("-e instructions") + "sim_threads timed " + milliseconds).out, "waited yes\n");
        return reading_value(load_run(path("run.json")), "instructions");
    };
    const double start_up = instructions_in("0");
    EXPECT_NEAR((instructions_in("20") - start_up) / (instructions_in("10") - start_up), 2, 0.05);
}

TEST_F(Threads, GetFromTheKernelWhatTheyWouldAlone) {
    expect_as_alone("sim_threads kernel_waits 0",
                    "other value yes\nbad timeout yes\ntimeout yes\nnobody woken yes\ninterrupted yes\nrestarted yes\n"
                    "cancelled yes\nowner died yes\nother process yes\npipe yes\nown cpus yes\n");
}

TEST_F(Threads, ThatSleepOrSpinDoNotKeepTheProcessFromEnding) {
    expect_as_alone("sim_threads leave 3000000", "ends yes\n");
    EXPECT_EQ(shell(simulate() + "timeout 0.5 sim_threads leave 100000000000").status, 124);
}

TEST_F(Threads, MakeRunsOnDifferentNumbersOfCpusUnlike) {
    const std::vector<int> cpus = allowed_cpus();
    if (cpus.size() < 2) GTEST_SKIP() << "it needs two CPUs";
    const std::string on_one = fmt::format("taskset -c {} ", cpus[0]);
    const std::string on_two = fmt::format("taskset -c {},{} ", cpus[0], cpus[1]);
    const auto compare = [&](const std::string& old_command, const std::string& new_command) {
        return shell(old_command + " && mv run.json old.json && " + new_command +
                     " && countersign diff old.json run.json --fail-above 2%");
    };
    const std::string asks = "sim_threads cpus 100000";
    for (const ShellResult& result : {compare(on_one + simulate() + asks, on_two + simulate() + asks),
                                      compare(simulate() + on_one + asks, simulate() + on_two + asks)}) {
        EXPECT_EQ(result.status, 125);
        EXPECT_THAT(result.err, HasSubstr("the number of CPUs that the program saw differs (1 against 2)"));
    }
    const std::string never_asks = simulate() + "sim_life work 1000";
    EXPECT_EQ(compare(on_one + never_asks, on_two + never_asks).status, 0);
    EXPECT_EQ(load_run(path("run.json")).setting("cpus"), "2");
}

TEST_F(Threads, HaveSitesOfTheirOwnIfAsked) {
    const countersign::Run run = run_of(simulate("--per-thread -e stores", "record") + "sim_sharing by_barrier 100000");
    std::map<std::uint32_t, double> stores;
    for (const Site& site : run.sites)
        if (site.function.find("count_plainly") != std::string::npos)
            stores[site.thread.value()] += count_of(site.counts, "stores");
    EXPECT_EQ(stores, (std::map<std::uint32_t, double>{{1, 100000}, {2, 100000}}));
    EXPECT_THAT(shell("countersign report run.json").out, HasSubstr("(thread 2)"));
    EXPECT_THAT(shell("countersign record -b perf_event --per-thread -- true").err, HasSubstr("only the simulator"));
}

}  // namespace
}  // namespace countersign::testing
