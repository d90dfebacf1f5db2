#include <countersign/eval.hpp>
#include "command.hpp"

namespace countersign::cli {
namespace {

int run_eval(const Arguments& arguments) {
    const auto most_functions = static_cast<std::size_t>(arguments.whole("top", 1, 1'000'000).value_or(20));
    Output output{arguments, STDOUT_FILENO};
    const std::string& path = arguments.operands.front();
    const Run run = eval({.path = path == "-" ? "/dev/stdin" : path,
                          .selection = {arguments.list("events"), arguments.list("set"), arguments.all("metric")},
                          .cpu = arguments.text("cpu"),
                          .backend = arguments.text("backend")},
                         context_from(arguments));
    output.report(run, [&](const Run& shown, bool colour) {
        return eval_table(shown, colour, most_functions) +
               (arguments.has("explain") ? '\n' + explain_metrics(shown) : "");
    });
    return 0;
}

const Registration eval_registration{[] {
    return Subcommand{
        .name = "eval",
        .summary = "Compute metrics from counts that VTune or perf stat saved",
        .operands = "FILE",
        .least_operands = 1,
        .most_operands = 1,
        .option_groups = {{{"-s,--set", "SET", "a named set of events and metrics, such as vtune"},
                           {"-e,--events", "EVENTS", "portable, native or raw events, separated by commas"},
                           {"-M,--metric", "NAME=FORMULA", "a metric of your own, or the name of a known one"},
                           {"--cpu", "NAME", "the CPU file of the machine that counted"},
                           {"-b,--backend", "BACKEND", "what reads the file; by default vtune"},
                           {"--top", "N", "show this many functions in the table, rather than 20"},
                           {"--explain", "", "show each metric's formula with the numbers put in"}},
                          output_options(),
                          config_options()},
        .run = run_eval};
}};

}  // namespace
}  // namespace countersign::cli
