#include <countersign/record.hpp>
#include "support/default_backends.hpp"
#include "symbols/sources.hpp"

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
    const char* const simulated_option = request.per_thread            ? "--per-thread"
                                         : !request.allocators.empty() ? "--allocator"
                                                                       : nullptr;
    if (request.period && simulated_option != nullptr)
        throw Error{std::string{"--period is for samples, and "} + simulated_option + " for the simulator",
                    "leave out one of them"};
    if (request.period) {
        if (request.backend == "auto") request.backend = default_backend(Role::hardware);
        if (context.plugins.backend(request.backend).traits().simulates)
            throw Error{"a simulator counts every miss, so it has no sampling period", "leave out --period"};
    }
    if (simulated_option != nullptr) {
        if (request.backend == "auto") request.backend = default_backend(Role::simulation);
        if (!context.plugins.backend(request.backend).traits().simulates)
            throw Error{request.per_thread ? "only the simulator keeps threads' sites apart"
                                           : "only the simulator follows allocations",
                        std::string{"use -b simulator, or leave out "} + simulated_option};
    }
    request.sampled_region = request.part.region;
    request.attributes = true;
    if (request.selection.empty()) request.selection = default_recording(request, context);
    Run run = stat(request, context);
    try {
        keep_part(run, request.part);
    } catch (const Error& error) {
        run.add_caveat(std::string{"this is the whole program, since "} + error.what());
    }
    if (request.with_source) add_excerpts(run);
    return run;
}

}  // namespace countersign
