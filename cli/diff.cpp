#include <countersign/diff.hpp>
#include "command.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace countersign::cli {
namespace {

/// The sign is required, because a bare 0.02 could mean 2% or 0.02%.
double share_from_percentage(const std::string& text) {
    std::string_view rest = text;
    const double percentage = take_number(rest).value_or(-1);
    if (percentage < 0 || (trimmed(rest) != "%" && !(percentage == 0 && rest.empty())))
        throw Error{"--fail-above cannot be '" + text + "'", "give a percentage with its sign, such as 2% or 0.5%"};
    return percentage / 100;
}

int run_diff(const Arguments& arguments) {
    DiffOptions options{.events = arguments.list("events"), .regions = arguments.all("region")};
    if (arguments.has("fail-above")) options.fail_above = share_from_percentage(arguments.text("fail-above"));
    options.least_growth = arguments.number("least-growth", 0, 1e18);
    Output output{arguments, STDOUT_FILENO};
    const Run old_run = load_run(arguments.operands[0]);
    const Diff result = diff(old_run, load_run(arguments.operands[1]), options);
    const std::string& format = output.format();
    output.write(format == "json"       ? to_json(result)
                 : format == "csv"      ? to_csv(result)
                 : format == "markdown" ? diff_markdown(result)
                                        : diff_table(result, output.colour()));
    if (output.to_file())
        for (const std::string& failure : result.failures) notice(failure);
    return result.failures.empty() ? 0 : negative_verdict_status;
}

const Registration diff_registration{[] {
    return Subcommand{
        .name = "diff",
        .summary = "Compare two saved runs, and fail on a regression",
        .operands = "OLD.json NEW.json",
        .least_operands = 2,
        .most_operands = 2,
        .option_groups = {{{"--fail-above", "PERCENT", "exit with 1 if an event grew by more than this, as in 2%"},
                           {"-e,--events", "EVENTS", "compare only these events or metrics"},
                           {"--region", "NAME", "compare only this region; may be repeated"},
                           {"--least-growth", "N", "never fail on growth by fewer than N events"}},
                          output_options({"table", "json", "csv", "markdown"})},
        .run = run_diff};
}};

}  // namespace
}  // namespace countersign::cli
