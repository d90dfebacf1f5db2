#include "simulated.hpp"

#include <cmath>

namespace countersign::testing {
namespace {

class PredictedTime : public Simulator {
protected:
    /// Every parameter that an answer below rests on.
    PredictedTime() {
        write("paper.yaml", R"(cpu: paper
frequency: 2 GHz
latencies: {l1d: 4 cycles, l2: 14 cycles, llc: 50 cycles, memory: 200 cycles}
timing: {width: 4, window: 256, multiply: 3, float_add: 3, float_multiply: 5, forwarding: 7, copied_bytes_per_cycle: 32,
         memory_bandwidth: 4, outstanding_misses: 10, walk: 30, walkers: 8, set_load: 6, set_store: 30, mispredict: 20})");
    }

    static std::string timed(const std::string& options = "") { return simulate("--cpu paper.yaml " + options); }

    /// Of one more round, with nothing left to sampling.
    [[nodiscard]] Totals round_of(const std::string& action, const std::string& options = "", int rounds = 2000) const {
        const std::string start = "COUNTERSIGN_TIME_EVERYTHING=1 " + timed(options) + "sim_timed " + action;
        Totals cycles;
        for (const auto& [count, sign] : {std::pair{rounds, -1}, {2 * rounds, 1}}) {
            const countersign::Run run = run_of(start + ' ' + std::to_string(count));
            for (const auto& [event, total] : totals_of(run)) cycles[event] += sign * total / rounds;
            cycles[model_cycles] += sign * metric_value(run, model_cycles) / rounds;
        }
        return cycles;
    }
};

TEST_F(PredictedTime, OfArithmeticFollowsWidthAndDependence) {
    for (const auto& [action, cycles] : {std::pair{"products", 6.0},
                                         {"cleared_products", 5.0 / 4},
                                         {"choices", 3},
                                         {"truths", 2},
                                         {"nops", 40.0 / 4},
                                         {"float_sums", 3},
                                         {"sums_in_memory", 7 + 3},
                                         {"chase_in_l1", 4 + 1},
                                         {"fills", 4096.0 / 32}})
        EXPECT_NEAR(round_of(action).at(model_cycles), cycles, 0.03 * cycles) << action;
}

TEST_F(PredictedTime, FollowsAnInstructionThatRunsOnTheRealCpu) {
    if (!__builtin_cpu_supports("fma")) GTEST_SKIP() << "this CPU has no fused multiply-add";
    EXPECT_NEAR(round_of("fused_sums").at(model_cycles), 5, 0.1);
}

TEST_F(PredictedTime, OfMissesDependsOnWhatLimitsThem) {
    struct Case {
        const char* action;
        double cycles;
        const char* limit;
    };
    for (const auto& [action, cycles, limit] : {Case{"chase", 30 + 200 + 1, "model.chain_cycles"},
                                                {"lookups", 200.0 / 10, "model.overlap_cycles"},
                                                {"stream", 64.0 / 4, "model.bandwidth_cycles"},
                                                {"worked_stream", 64.0 / 4, "model.bandwidth_cycles"},
                                                {"summed_stream", 1 + 6 * 3, "model.core_cycles"},
                                                {"set_loads", 6, "model.conflict_cycles"},
                                                {"set_stores", 30, "model.conflict_cycles"}}) {
        const Totals round = round_of(action);
        EXPECT_NEAR(round.at(model_cycles), cycles, 0.03 * cycles) << action;
        EXPECT_GT(round.at(limit), 0.6 * cycles) << action;
    }
}

TEST_F(PredictedTime, OfAWalkIsTheTlbsUnlessPagesAreContiguous) {
    const Totals chase = round_of("chase");
    EXPECT_NEAR(chase.at("model.tlb_cycles"), 30, 1.5);
    EXPECT_NEAR(chase.at("model.memory_cycles"), 200, 6);
    EXPECT_NEAR(round_of("chase", "--pages contiguous").at(model_cycles), 201, 2);
}

TEST_F(PredictedTime, OfAMissIsShorterIfItsLineCameWithTheOneBefore) {
    for (const auto& [share, latency] :
         {std::pair{"0", 200.0}, {"0.5", 107}, {"0.75", 60.5}, {"1 -M timing.next_line_reach=511", 200}}) {
        const std::string options =
            "--pages contiguous -M timing.stream_depth=0 -M timing.stride_depth=0 -M timing.next_line=";
        const double cycles = latency + 1;
        EXPECT_NEAR(round_of("many_streams", options + share, 2048).at(model_cycles), cycles, 0.03 * cycles) << share;
        const countersign::Run sampled = run_of(timed(options + share) + "sim_timed many_streams 500000");
        EXPECT_NEAR(metric_value(sampled, model_cycles) / 500000, cycles, 0.05 * cycles) << share;
    }
}

TEST_F(PredictedTime, IsLostToHalfOfAllRandomBranchesAndToNoRegularOne) {
    EXPECT_NEAR(round_of("alternating_branches").at("model.branch_cycles"), 0, 0.1);
    EXPECT_NEAR(round_of("random_branches").at("model.branch_cycles"), 20.0 / 2, 2);
}

TEST_F(PredictedTime, RepeatsExactlyOnOneCoreOrTwoAndLeavesTheCountsAlone) {
    const std::string command = "sim_timed random_branches 4000000";
    const std::string on_all = "taskset -c $(taskset -cp $$ | grep -o '[^ ]*$') ";
    const Totals first = totals_of(run_of(on_all + timed() + command));
    EXPECT_GT(first.at("model.variance"), 0);
    EXPECT_EQ(totals_of(run_of(on_all + timed() + command)), first);
    EXPECT_EQ(totals_of(run_of("taskset -c $(taskset -cp $$ | grep -o '[0-9]*$') " + timed() + command)), first);
    for (const auto& [event, count] :
         totals_of(run_of(on_all + timed("-e instructions,l1d.load_misses,llc.misses") + command)))
        EXPECT_EQ(first.at(event), count) << event;
}

TEST_F(PredictedTime, OfASampleIsWithinItsErrorOfTheWhole) {
    for (const std::string command : {"sim_timed random_branches 2000000", "sim_timed lookups 2000000"}) {
        const double whole = metric_value(run_of("COUNTERSIGN_TIME_EVERYTHING=1 " + timed() + command), model_cycles);
        const countersign::Run run = run_of(timed() + command);
        const double error = 1000 * std::sqrt(reading_value(run, "model.variance"));
        EXPECT_LT(error, 0.01 * whole) << command;
        // A predictor that sees only the samples, and the edges of each, add a little that does not average out.
        EXPECT_NEAR(metric_value(run, model_cycles), whole, 3 * error + 0.005 * whole) << command;
    }
}

TEST_F(PredictedTime, IsShownWithItsShareOfWaiting) {
    const countersign::Run run = run_of(timed() + "sim_timed chase 100000");
    EXPECT_DOUBLE_EQ(metric_value(run, "model_seconds"), metric_value(run, model_cycles) / 2e9);
    EXPECT_THAT(shell("countersign report run.json").out,
                ::testing::ContainsRegex(
                    "model_seconds +11.[5-8] ms.*9[89]% waiting for memory: dependent misses 8.%, TLB 1[23]%"));
}

TEST_F(PredictedTime, TakesItsParametersFromABaselineBeforeTheCpuFile) {
    const countersign::Run baseline = run_of(timed() + "sim_timed chase 1000 && cp run.json old.json");
    EXPECT_EQ(baseline.machine.timing.at("timing.walk"), 30);
    const countersign::Run again =
        run_of(simulate("--cpu intel-skylake --cache-from old.json") + "sim_timed chase 1000");
    EXPECT_EQ(again.machine.timing, baseline.machine.timing);
    EXPECT_EQ(metric_value(again, "model_seconds"), metric_value(baseline, "model_seconds"));
    EXPECT_NEAR(round_of("chase", "-M latency.memory=400").at(model_cycles), 431, 4);
}

TEST_F(PredictedTime, RefusesAParameterThatIsMisspeltOrImpossible) {
    for (const auto& [timing, message] : {std::pair{"widht: 4", "bad.yaml:2"},
                                          {"widht: 4", "did you mean 'width'"},
                                          {"width: 0", "timing.width lies outside"}}) {
        write("bad.yaml", fmt::format("cpu: bad\ntiming: {{{}}}\n", timing));
        const ShellResult result = shell(simulate("--cpu bad.yaml") + "echo ran");
        EXPECT_EQ(result.status, 125);
        EXPECT_EQ(result.out, "");
        EXPECT_THAT(result.err, HasSubstr(message));
    }
}

}  // namespace
}  // namespace countersign::testing
