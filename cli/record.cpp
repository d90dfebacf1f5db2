#include <countersign/record.hpp>
#include "report.hpp"
#include "support/numbers.hpp"

namespace countersign::cli {
namespace {

/// "take" or "Arena::take:2".
NamedAllocator allocator_from(const std::string& text) {
    const std::size_t colon = text.rfind(':');
    const auto number = colon == std::string::npos ? std::nullopt : number_in<std::uint32_t>(text.substr(colon + 1));
    return number ? NamedAllocator{text.substr(0, colon), *number} : NamedAllocator{text};
}

int run_record(const Arguments& arguments) {
    RecordRequest request{request_from(arguments)};
    request.repeats = repeats_from(arguments);
    request.period = arguments.whole("period", 1, std::int64_t{1} << 40U);
    request.per_thread = arguments.has("per-thread");
    request.with_source = !arguments.has("no-source");
    request.part = part_from(arguments);
    for (const std::string& text : arguments.list("allocator")) request.allocators.push_back(allocator_from(text));
    ReportOutput output{arguments, STDERR_FILENO};
    // Never freed, as in `report`.
    static const Run& run = *new Run{record(request, context_from(arguments))};
    output.write(run);
    if (!arguments.has("output") && !arguments.has("format"))
        notice("nothing was saved; add `-o run.json` for `report` and `diff`, or `-o page.html`");
    if (!request.part.is_whole() && !run.settings.contains(setting_key::part) && run.exit_status == 0)
        throw Error{"nothing was counted in the part that was asked for, so the result is the whole program's",
                    "check the name; `report` takes the same options, and suggests one"};
    return run.exit_status;
}

const Registration record_registration{[] {
    return Subcommand{
        .name = "record",
        .summary = "Show where misses happen and why: by source line, call path and data object",
        .operands = "-- CMD",
        .least_operands = 1,
        .option_groups = {{{"-b,--backend", "BACKEND", "perf_event samples, and the simulator counts every miss"}},
                          measuring_options(),
                          repeat_options(),
                          {{"--period", "N", "on perf_event, take one sample per N events"},
                           {"--per-thread", "", "on the simulator, give each thread sites of its own"},
                           {"--allocator", "NAME[:N]",
                            "on the simulator, follow this allocator too; argument N is the size (1)"},
                           {"--no-source", "", "keep source lines out of the result"}},
                          part_options(),
                          report_options(),
                          config_options()},
        .run = run_record};
}};

}  // namespace
}  // namespace countersign::cli
