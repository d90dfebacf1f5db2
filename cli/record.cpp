#include <countersign/record.hpp>
#include "report.hpp"

namespace countersign::cli {
namespace {

int run_record(const Arguments& arguments) {
    RecordRequest request{request_from(arguments)};
    request.repeats = repeats_from(arguments);
    request.period = arguments.whole("period", 1, std::int64_t{1} << 40U);
    request.per_thread = arguments.has("per-thread");
    request.with_source = !arguments.has("no-source");
    ReportOutput output{arguments, STDERR_FILENO};
    const Run run = record(request, context_from(arguments));
    output.write(run);
    if (!arguments.has("output") && !arguments.has("format"))
        notice("nothing was saved; add `-o run.json` for `report` and `diff`, or `-o page.html`");
    return run.exit_status;
}

const Registration record_registration{[] {
    return Subcommand{
        .name = "record",
        .summary = "Show where misses happen and why: by function, source line and data object",
        .operands = "-- CMD",
        .least_operands = 1,
        .option_groups = {{{"-b,--backend", "BACKEND", "perf_event samples, and the simulator counts every miss"}},
                          measuring_options(),
                          repeat_options(),
                          {{"--period", "N", "on perf_event, take one sample per N events"},
                           {"--per-thread", "", "on the simulator, give each thread sites of its own"},
                           {"--no-source", "", "keep source lines out of the result"}},
                          report_options(),
                          config_options()},
        .run = run_record};
}};

}  // namespace
}  // namespace countersign::cli
