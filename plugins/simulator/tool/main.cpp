// countersign's Valgrind tool: it records a program's accesses and runs them through the cache model.

#include "tool/attribute/allocations.hpp"
#include "tool/attribute/regions.hpp"
#include "tool/pipeline/sites.hpp"
#include "tool/process/process.hpp"
#include "tool/process/vfork.hpp"
#include "tool/translate/instrument.hpp"

namespace countersign::sim {

Analysis* start_attribution();

namespace {

constexpr std::array all_analyses{start_attribution, start_vfork_stores};

// It has been read already.
Bool read_option(const HChar* option) { return after_prefix(option, run_folder_option) != nullptr ? True : False; }

void start() {
    begin_program();
    start_simulation(all_analyses);
    start_recorder();
    if (trace_sites() != Sites::none) start_sites();
    if (is_recording()) start_allocations();
    start_callgrind_requests();
}

Bool serve_request(ThreadId thread, UWord* request, UWord* result) {
    *result = 1;
    switch (request[0]) {
        case simulation::pause_request:
        case simulation::resume_request:
            set_paused(thread, request[0] == simulation::pause_request);
            return True;
        case simulation::ignore_code_request:
            ignore_code(request[1], request[2]);
            discard_translations(request[1], request[2]);
            return True;
        case simulation::fetch_code_request:
            record_fetches(request[1], request[2]);
            return True;
        case simulation::run_folder_request:
            *result = reinterpret_cast<UWord>(run_folder());
            return True;
        case simulation::region_request:
            if (is_recording() && is_readable(request[1], request[2]))
                mark_region(region_named(pointer_to<const char>(request[1]), request[2]), request[3] != 0,
                            request[4] != 0);
            return True;
        case snapshot_request:
            if (!is_writable(request[1], sizeof(Counts))) return False;
            *pointer_to<Counts>(request[1]) = counts_for(thread, request[2] != 0);
            return True;
        case available_counters_request:
            *result = available_counters(exchange().model);
            return True;
        default:
            return serve_callgrind_request(thread, request) ? True : False;
    }
}

void describe_tool() {
    arch::start();
    VG_(details_name)("countersign");
    VG_(details_version)(nullptr);
    VG_(details_description)("a cache simulator");
    VG_(details_copyright_author)("");
    VG_(details_bug_reports_to)("countersign's maintainers");
    VG_(details_avg_translation_sizeB)(320);
    VG_(basic_tool_funcs)(
        start,
        // Blocks are instrumented earlier than this: see instrument.hpp.
        [](VgCallbackClosure*, IRSB* block, const VexGuestLayout*, const VexGuestExtents*, const VexArchInfo*, IRType,
           IRType) { return block; },
        [](Int) { end_program(); });
    VG_(needs_command_line_options)(read_option, [] {}, [] {});
    VG_(needs_client_requests)(serve_request);
    watch_process();
}

}  // namespace
}  // namespace countersign::sim

extern "C" {
VG_DETERMINE_INTERFACE_VERSION(countersign::sim::describe_tool)
}
