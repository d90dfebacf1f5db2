// A dump is a region of its name, which began at the last dump or zeroing and leaves out what was stopped. The time
// from a start to a stop is the region "instrumented", and that between a thread's toggles is "collected".

#include "regions.hpp"

#include <callgrind.h>

namespace countersign::sim {
namespace {

/// The counts of the stretches for which it was on.
struct Stopwatch {
    bool is_on;
    Counts sum;  ///< less the counts at the start, while it is on

    void turn(bool on, const Counts& now) {
        if (std::exchange(is_on, on) == on) return;
        for (Counter counter = 0; counter < counter_count; ++counter) sum[counter] += on ? -now[counter] : now[counter];
    }
};

class CallgrindRegions {
public:
    CallgrindRegions() { mark_region(dump_region_, true, true); }

    void set_instrumented(ThreadId thread, bool on) {
        // A program that asks to start was written for --instr-atstart=no.
        if (!std::exchange(was_switched_, true) && on) zero(thread);
        const Counts now = counts_for(thread, true);
        switch_dump(on, now);
        switch_region(instrumented_watch_, on, now, instrumented_, true);
    }

    void toggle(ThreadId thread) {
        Stopwatch& watch = toggles_[thread];
        switch_region(watch, !watch.is_on, counts_for(thread, false), collected_, false);
    }

    /// Dumps under `name`, unless that is null.
    void zero(ThreadId thread, const char* name = nullptr) {
        const Counts now = counts_for(thread, true);
        const bool was_on = dump_.is_on;
        switch_dump(false, now);
        if (name != nullptr) {
            name_region(dump_region_, name);
            CountedRegion dumped{.calls = 1, .counts = dump_.sum};
            set_text(dumped.name, name);
            write(dumped);
        }
        dump_ = {};
        dump_region_ = unnamed_region();
        switch_dump(was_on, now);
    }

    void save() {
        switch_region(instrumented_watch_, false, process_counts(), instrumented_, true);
        write(instrumented_);
        write(collected_);
    }

    /// The parent reports what came before a fork.
    void forget() {
        instrumented_.calls = collected_.calls = 0;
        instrumented_.counts = collected_.counts = {};
        for (Stopwatch* watch : {&dump_, &instrumented_watch_})
            if (std::exchange(*watch, {}).is_on) watch->turn(true, process_counts());
    }

private:
    void switch_dump(bool on, const Counts& now) {
        if (dump_.is_on != on) mark_region(dump_region_, on, true);
        dump_.turn(on, now);
    }

    static void switch_region(Stopwatch& watch, bool on, const Counts& now, CountedRegion& region, bool is_process) {
        if (watch.is_on == on) return;
        mark_region(region_named(region.name.data(), VG_(strlen)(region.name.data())), on, is_process);
        watch.turn(on, now);
        if (on) return;
        ++region.calls;
        for (Counter counter = 0; counter < counter_count; ++counter)
            region.counts[counter] += std::exchange(watch.sum[counter], 0);
    }

    static void write(CountedRegion& region) {
        if (region.calls == 0) return;
        const int file = open_in_run_folder(counted_regions_file, O_WRONLY | O_CREAT | O_APPEND);
        if (system_call(SYS_write, file, &region, sizeof region) != sizeof region) exchange().has_lost_regions = true;
        system_call(SYS_close, file);
        region.calls = 0;
        region.counts = {};
    }

    bool was_switched_ = false;
    Stopwatch dump_{.is_on = true};
    U32 dump_region_ = unnamed_region();
    Stopwatch instrumented_watch_{};
    CountedRegion instrumented_{.name = {"instrumented"}};
    Array<Stopwatch> toggles_{max_threads + 1};
    CountedRegion collected_{.name = {"collected"}};
};
constinit CallgrindRegions* callgrind_regions = nullptr;

}  // namespace

bool serve_callgrind_request(ThreadId thread, const UWord* request) {
    switch (request[0]) {
        case VG_USERREQ__ZERO_STATS:
            callgrind_regions->zero(thread);
            return true;
        case VG_USERREQ__DUMP_STATS:
        case VG_USERREQ__DUMP_STATS_AT: {
            const char* const name = request[0] == VG_USERREQ__DUMP_STATS_AT ? text_at(request[1]) : nullptr;
            callgrind_regions->zero(thread, name != nullptr ? name : "dump");
            return true;
        }
        case VG_USERREQ__START_INSTRUMENTATION:
        case VG_USERREQ__STOP_INSTRUMENTATION:
            callgrind_regions->set_instrumented(thread, request[0] == VG_USERREQ__START_INSTRUMENTATION);
            return true;
        case VG_USERREQ__TOGGLE_COLLECT:
            callgrind_regions->toggle(thread);
            return true;
        default:
            return false;
    }
}

void start_callgrind_requests() { callgrind_regions = create<CallgrindRegions>(); }
void save_callgrind_regions() { callgrind_regions->save(); }
void forget_callgrind_regions() { callgrind_regions->forget(); }

}  // namespace countersign::sim
