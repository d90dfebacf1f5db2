#include <countersign/crosscheck.hpp>
#include "command.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

namespace countersign::cli {
namespace {

constexpr std::int64_t usual_rounds = 3;

double tolerance_from(const Arguments& arguments, double fallback) {
    if (!arguments.has("tolerance")) return fallback;
    std::string text = arguments.text("tolerance");
    // A bare 0.05 could mean either 5% or 0.05%.
    if (!text.ends_with('%') && text != "0")
        throw Error{"--tolerance takes a percentage, such as 5%, and not '" + text + "'"};
    if (text.ends_with('%')) text.pop_back();
    return *Arguments{.options = {{"tolerance", {text}}}}.number("tolerance", 0, 100) / 100;
}

void show_progress(const CrosscheckProgress& progress, std::uint32_t rounds) {
    if (progress.round == 1 && progress.turn == 0)
        notice(fmt::format("the command runs many times: {} round{} through {}, and up to {} if counts differ", rounds,
                           rounds == 1 ? "" : "s", joined(progress.backends, ", "), std::max(rounds, deciding_rounds)));
    // Whole lines, as the program writes to the same terminal.
    const std::string round =
        fmt::format("round {} of {}", progress.round,
                    progress.round > rounds ? fmt::format("at most {}", deciding_rounds) : std::to_string(rounds));
    if (::isatty(STDERR_FILENO) != 0)
        notice(round + ": " + progress.backends[progress.turn]);
    else if (progress.turn == 0)
        notice(round);
}

int run_crosscheck(const Arguments& arguments) {
    CrosscheckRequest request{request_from(arguments)};
    request.backends = arguments.list("backend");
    request.repeats = static_cast<std::uint32_t>(arguments.whole("repeat", 1, 10'000).value_or(usual_rounds));
    request.tolerance = tolerance_from(arguments, request.tolerance);
    request.native = arguments.has("native");
    request.on_progress = [&](const CrosscheckProgress& progress) { show_progress(progress, request.repeats); };
    Output output{arguments, STDERR_FILENO};

    const Run run = crosscheck(request, context_from(arguments));
    output.report(run, crosscheck_table);
    if (run.exit_status != 0) return run.exit_status;
    // The signal may have come between two runs, and half a crosscheck must not pass for a whole one.
    if (request.interrupt->requested()) return 128 + SIGINT;
    return std::ranges::count(run.verdicts, Agreement::disagree, &Verdict::verdict) != 0 ? negative_verdict_status : 0;
}

const Registration crosscheck_registration{[] {
    return Subcommand{
        .name = "crosscheck",
        .summary = "Count the same events through several backends, and say whether they agree",
        .operands = "-- CMD",
        .least_operands = 1,
        .option_groups = {{{"-b,--backend", "A,B,...", "the backends to compare; by default all that work here"}},
                          measuring_options(),
                          {{"-r,--repeat", "N", "run at least N rounds (default 3)"},
                           {"--tolerance", "PERCENT", "the largest difference that is still agreement (default 5%)"},
                           {"--native", "", "compare what each tool itself calls LLC misses"}},
                          output_options(),
                          config_options()},
        .run = run_crosscheck};
}};

}  // namespace
}  // namespace countersign::cli
