#include <countersign/experiment_report.hpp>
#include "experiment_output.hpp"

#include <fmt/core.h>

namespace countersign::cli {
namespace {

void show_sweep_progress(const SweepProgress& progress) {
    notice(fmt::format("[{}/{}] {}", progress.finished_runs + 1, progress.total_runs, progress.next));
}

int run_run(const Arguments& arguments) {
    const Context context = context_from(arguments);
    ExperimentDefinition definition = find_experiment(arguments.operands[0], context.catalog);
    apply_experiment_options(arguments, definition);
    if (const auto backends = arguments.list("backend"); !backends.empty()) definition.backends = backends;
    if (const auto repeats = arguments.whole("repeat", 1, 10'000)) definition.repeats = *repeats;

    // A user's program keeps standard output to itself.
    ExperimentOutput output{arguments, definition.command.empty() ? STDOUT_FILENO : STDERR_FILENO, experiment_table};
    SweepOptions options{.measuring = request_from(arguments)};
    if (::isatty(STDERR_FILENO) != 0 || arguments.has("progress")) options.on_progress = show_sweep_progress;
    const Run run = run_experiment(definition, options, context);
    output.report(run);
    return run.exit_status;
}

Subcommand describe_run() {
    return {.name = "run",
            .summary = "Run an experiment: a shipped one, or your own YAML file that sweeps a program's parameters",
            .operands = "NAME|FILE.yaml",
            .least_operands = 1,
            .most_operands = 1,
            .option_groups = {{{"-b,--backend", "BACKENDS", "count through these backends, separated by commas"},
                               {"-r,--repeat", "N", "run each point N times and report the median"},
                               {"--progress", "", "name each run as it starts, even if stderr is no terminal"}},
                              experiment_options(),
                              measuring_options(),
                              output_options({"table", "json", "csv", "svg"}),
                              config_options()},
            .run = run_run};
}

const Registration run_registration{describe_run};

}  // namespace
}  // namespace countersign::cli
