#include <countersign/record.hpp>
#include "support/default_backends.hpp"
#include "symbols/attribution.hpp"

#include <algorithm>

namespace countersign {
namespace {

/// Hardware samples one event well, where the whole set would have to take turns.
Selection default_recording(StatRequest request, const Context& context) {
    request.selection = {.sets = {"record"}};
    const Measurement whole_set{request, context};
    if (whole_set.backend().traits().simulates) return request.selection;
    for (const char* event : {"llc.load_misses", "l2.load_misses", "l1d.load_misses"})
        for (const Plan& plan : whole_set.schedule().passes)
            for (const PlannedEvent& planned : plan.events)
                if (planned.name == event &&
                    std::ranges::all_of(planned.terms, [](Term term) { return term.sign > 0; }))
                    return {.events = {event}};
    // A processor without a file of its own has only the architectural event.
    return {.events = {context.catalog.knows_host() ? "llc.load_misses" : "llc.misses"}};
}

}  // namespace

Run record(RecordRequest request, const Context& context) {
    if (request.passes)
        throw Error{"a recording counts all its events in one run of the program", "use `stat` for passes"};
    if (request.period) {
        if (request.backend == "auto") request.backend = default_backend(Role::hardware);
        if (context.plugins.backend(request.backend).traits().simulates)
            throw Error{"a simulator counts every miss, so it has no sampling period", "leave out --period"};
    }
    if (request.per_thread) {
        if (request.backend == "auto") request.backend = default_backend(Role::simulation);
        if (!context.plugins.backend(request.backend).traits().simulates)
            throw Error{"only the simulator keeps threads' sites apart", "use -b simulator, or leave out --per-thread"};
    }
    request.attributes = true;
    if (request.selection.empty()) request.selection = default_recording(request, context);
    Run run = stat(request, context);
    if (request.with_source) run.sources = read_excerpts(run.sites);
    return run;
}

}  // namespace countersign
