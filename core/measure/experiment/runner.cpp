#include "measure/stat/pass.hpp"
#include "measure/stat/repeatable_input.hpp"
#include "parameters.hpp"
#include "trial.hpp"

#include <fmt/format.h>

#include <csignal>

namespace countersign {
namespace {

class SweepRunner {
public:
    SweepRunner(const ExperimentDefinition& definition, const SweepOptions& options, const Context& context)
        : definition_{definition},
          options_{options},
          trials_{sweep::plan_trials(definition, options.measuring, context)} {
        for (const sweep::Trial& trial : trials_) {
            progress_.total_runs += trial.warmups + trial.repeats;
            rounds_ = std::max(rounds_, trial.repeats);
        }
    }

    Run run() && {
        // Each round visits every point, and every other one backwards, so drift does not pass for a trend.
        for (std::uint32_t round = 0; round < rounds_; ++round)
            for (std::size_t step = 0; step < trials_.size() && !interrupted(); ++step)
                take_turn(trials_[round % 2 == 0 ? step : trials_.size() - 1 - step], round);

        Run result = sweep::fold_trials(definition_, std::move(trials_));
        if (interrupted()) {
            result.exit_status = 128 + SIGINT;
            result.add_caveat(
                fmt::format("interrupted after {} of {} runs", progress_.finished_runs, progress_.total_runs));
        }
        return result;
    }

private:
    [[nodiscard]] bool interrupted() const { return countersign::is_interrupted(options_.measuring); }

    void take_turn(sweep::Trial& trial, std::uint32_t round) {
        if (round >= trial.repeats) return;
        for (std::uint32_t warmups_left = round == 0 ? trial.warmups : 0; trial.failure == 0; --warmups_left) {
            std::optional<Run> run = run_once(trial);
            if (!run) return;
            if (warmups_left > 0) continue;
            trial.runs.push_back(std::move(*run));
            return;
        }
    }

    /// Nothing if the run failed or was cut short.
    std::optional<Run> run_once(sweep::Trial& trial) {
        const std::string setting = setting_text(sweep::swept_part(trial.setting, definition_.parameters));
        progress_.next = fmt::format("{} {}",
                                     trial.is_baseline ? "baseline"
                                     : setting.empty() ? definition_.name
                                                       : setting,
                                     trial.backend);
        if (options_.on_progress) options_.on_progress(progress_);

        std::optional<Run> run;
        try {
            run = trial.once();
        } catch (const LaunchError& error) {
            if (progress_.finished_runs == 0) throw;
            run.emplace().exit_status = error.exit_status();
        } catch (const Error& error) {
            // What has been measured is worth more than a clean exit.
            if (progress_.finished_runs == 0) throw;
            constexpr int own_failure = 125;
            run.emplace().exit_status = own_failure;
            trial.failure_reason = error.what();
        }
        // A timing kernel returns only what it finished; a program may have stopped anywhere.
        if (interrupted()) return trial.backend.empty() ? run : std::nullopt;
        ++progress_.finished_runs;
        if (run->exit_status == 0) return run;
        trial.failure = run->exit_status;
        if (trial.failure_reason.empty())
            trial.failure_reason = fmt::format("the command ended with status {}", trial.failure);
        return std::nullopt;
    }

    const ExperimentDefinition& definition_;
    const SweepOptions& options_;
    std::vector<sweep::Trial> trials_;
    SweepProgress progress_;
    std::uint32_t rounds_ = 0;
};

}  // namespace

Run run_experiment(const ExperimentDefinition& definition, const SweepOptions& options, const Context& context) {
    if (definition.command.empty() || options.measuring.command.input != nullptr)
        return SweepRunner{definition, options, context}.run();
    // Otherwise the first point would use up a piped input, and the others would do no work.
    RepeatableInput input;
    SweepOptions repeatable = options;
    repeatable.measuring.command.input = &input;
    Run run = SweepRunner{definition, repeatable, context}.run();
    input.finish();
    return run;
}

}  // namespace countersign
