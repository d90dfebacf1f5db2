#include "report.hpp"

#include <countersign/hotspots.hpp>
#include <countersign/report.hpp>
#include "support/text.hpp"

#include <algorithm>

namespace countersign::cli {

std::vector<Option> report_options() {
    std::vector<Option> options = output_options({"table", "json", "csv", "html", "callgrind"});
    options.push_back({"--top", "N", "how many sites, functions and objects a table lists (by default up to 10)"});
    return options;
}

ReportOutput::ReportOutput(const Arguments& arguments, int stream)
    : top_{arguments.whole("top", 1, 1'000'000)}, output_{arguments, stream} {}

void ReportOutput::write(const Run& run, const std::string& ranking) {
    const std::string& format = output_.format();
    output_.report(
        run, [&](const Run& shown, bool colour) { return report_table(shown, colour, top_, ranking); },
        [&](const Run& shown) {
            return format == "html"  ? report_html(shown, ranking)
                   : format == "csv" ? report_csv(shown)
                                     : report_callgrind(shown);
        });
}

namespace {

int run_report(const Arguments& arguments) {
    ReportOutput output{arguments, STDOUT_FILENO};
    // Never freed: that would add a fifth or more to the time of a recording's report.
    static Run& run = *new Run{load_run(arguments.operands.front())};
    const std::vector<std::string> events = recorded_events(run);
    const std::string ranking = arguments.text("sort", events.empty() ? "" : events.front());
    if (arguments.has("sort") && std::ranges::count(events, ranking) == 0)
        throw Error{"'" + arguments.operands.front() + "' has no sites with '" + ranking + "'",
                    events.empty() ? "save a run with `record`" : "sort by one of " + joined(events, ", ")};
    sort_hotspots(run, ranking);
    output.write(run, ranking);
    return 0;
}

const Registration report_registration{[] {
    return Subcommand{
        .name = "report",
        .summary = "Show a saved run in the terminal, as a page, or for KCachegrind",
        .operands = "RUN.json",
        .least_operands = 1,
        .most_operands = 1,
        .option_groups = {{{"--sort", "EVENT", "rank sites and objects by this event"}}, report_options()},
        .run = run_report};
}};

}  // namespace
}  // namespace countersign::cli
