#include "report.hpp"

#include <countersign/hotspots.hpp>
#include <countersign/report.hpp>
#include "support/text.hpp"

#include <algorithm>

namespace countersign::cli {

std::vector<Option> report_options() {
    std::vector<Option> options = output_options({"table", "json", "csv", "html", "callgrind", "folded", "pprof"});
    options.push_back({"--top", "N", "how many sites, functions and objects a table lists (by default up to 10)"});
    return options;
}

std::vector<Option> part_options() {
    return {{"--region", "NAME", "only what happened inside this region"},
            {"--function", "NAME", "only what happened in this function, or beneath it"}};
}

Part part_from(const Arguments& arguments) {
    const auto name_given = [&](const std::string& option) -> std::optional<std::string> {
        if (arguments.all(option).size() > 1) throw Error{"--" + option + " is given twice", "name one"};
        return arguments.has(option) ? std::optional{arguments.text(option)} : std::nullopt;
    };
    return {name_given("region"), name_given("function")};
}

ReportOutput::ReportOutput(const Arguments& arguments, int stream)
    : top_{arguments.whole("top", 1, 1'000'000)}, output_{arguments, stream} {
    if (output_.format() == "pprof" && !arguments.has("output") && ::isatty(stream) != 0)
        throw Error{"pprof's format is not text", "add `-o profile.pb.gz`"};
}

void ReportOutput::write(const Run& run, const std::string& ranking) {
    const std::string& format = output_.format();
    output_.report(
        run, [&](const Run& shown, bool colour) { return report_table(shown, colour, top_, ranking); },
        [&](const Run& shown) {
            return format == "html"     ? report_html(shown, ranking)
                   : format == "csv"    ? report_csv(shown)
                   : format == "folded" ? report_folded(shown, ranking)
                   : format == "pprof"  ? report_pprof(shown, ranking)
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
    keep_part(run, part_from(arguments));
    sort_hotspots(run, ranking);
    output.write(run, ranking);
    return 0;
}

const Registration report_registration{[] {
    return Subcommand{
        .name = "report",
        .summary = "Show a saved run in the terminal, as a page, or for flame graphs, pprof and KCachegrind",
        .operands = "RUN.json",
        .least_operands = 1,
        .most_operands = 1,
        .option_groups = {{{"--sort", "EVENT", "rank sites and objects by this event"}},
                          part_options(),
                          report_options()},
        .run = run_report};
}};

}  // namespace
}  // namespace countersign::cli
