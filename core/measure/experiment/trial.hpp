#pragma once

#include <countersign/sweep.hpp>

// An experiment's file becomes one trial for each setting of its parameters and each backend. The runner repeats the
// trials, and their runs are folded into curves and findings. A trial runs a command, a counting kernel in a host
// program, or a timing kernel on a thread of its own.

namespace countersign::sweep {

/// One setting of the parameters under one backend, and the runs that it has had.
struct Trial {
    Setting setting;
    /// Empty for a timing kernel.
    std::string backend;
    std::uint32_t warmups = 0;
    std::uint32_t repeats = 1;
    std::vector<int> cpus;
    std::function<Run()> once;

    bool is_baseline = false;
    /// The trial whose counts are subtracted from this one's.
    std::optional<std::size_t> baseline;

    std::vector<Run> runs;
    /// The exit status with which the command failed; it is then not run again.
    int failure = 0;
    std::string failure_reason;
};

/// Checks and plans everything before anything runs. Baselines come before the trials that need them.
[[nodiscard]] std::vector<Trial> plan_trials(const ExperimentDefinition& definition, const StatRequest& measuring,
                                             const Context& context);

/// The finished runs as one: curves of medians, findings, and verdicts on what kernels expected.
[[nodiscard]] Run fold_trials(const ExperimentDefinition& definition, std::vector<Trial> trials);

/// What repeats of one kernel agree on, and for each event with expected counts, whether the backend met them.
[[nodiscard]] std::vector<Finding> conclusions_of(const std::vector<Run>& repeats);

}  // namespace countersign::sweep
