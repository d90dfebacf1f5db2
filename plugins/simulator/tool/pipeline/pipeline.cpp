#include "pipeline.hpp"

#include "ring.hpp"
#include "tool/schedule/schedule.hpp"

#include <sys/resource.h>

namespace countersign::sim {
namespace {

/// Decides where the model runs, by trying the second core now and then and watching for signs that it is not free.
class Placement {
public:
    bool use_second_core(void (*serve)()) {
        if (--batches_to_review_ == 0) review(serve);
        return second_core_;
    }
    void stay_on_one_core(U32 batches) {
        second_core_ = false;
        batches_to_review_ = batches;
    }
    /// Returns its id, which is negative if there was none.
    long forget_thread() { return std::exchange(thread_, -1); }
    /// For longer each time, since one sign may be chance.
    void back_off() {
        stay_on_one_core(back_off_batches_);
        back_off_batches_ = std::min(2 * back_off_batches_, 64 * window_batches);
    }

private:
    static constexpr U32 window_batches = 1024;
    /// With no core of its own, the model's thread preempts the program after each nap.
    static constexpr long crowded_preemptions = 8;

    void review(void (*serve)()) {
        rusage usage{};
        system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
        // The program's own threads preempt one another as they pass the turn.
        const bool crowded =
            usage.ru_nivcsw - std::exchange(preemptions_, usage.ru_nivcsw) >= crowded_preemptions && !has_threads();
        if (second_core_ ? crowded : allowed_cpu_count() < 2) return back_off();
        if (second_core_) back_off_batches_ = std::max(back_off_batches_ / 2, window_batches);
        if (thread_ < 0) thread_ = start_hidden_thread(serve);
        if (thread_ < 0) return back_off();
        second_core_ = true;
        batches_to_review_ = window_batches;
    }

    bool second_core_ = false;
    long thread_ = -1;
    U32 batches_to_review_ = 256;  // a short program is over before a thread would pay
    U32 back_off_batches_ = window_batches;
    long preemptions_ = 0;
};

/// Traces for the second core are recorded in several buffers in turn. Writing a line that the other core has read
/// costs nothing if it has since dropped to a last level that both share. So the buffers together are several times an
/// L2 cache, and at most half of them wait for the model. Other traces go to one more buffer, which stays in L1.
struct Pipeline {
    Ring ring;
    Placement placement;
    Array<Entry> memory{trace_sites() != Sites::none ? 2 * site_offset : site_offset};
    Entry* const local_buffer = &memory[shared_buffers * buffer_entries];
    Entry* recording = local_buffer;
    U64 current = 0;
    U64 filled = 0;
    std::array<U32, shared_buffers> batches_at_end{};
    BatchChanges local_changes{};
    FirstLevelResult local_result;

    void wait_until_done(U32 count) {
        if (!ring.wait_until_done(count)) placement.back_off();
    }

    /// Moves past a shared trace, and returns where to record the next.
    Entry* advance(U64 entries) {
        constexpr U64 used_entries = 65536;
        constexpr U64 line_entries = 64 / sizeof(Entry);
        filled += (entries + line_entries - 1) / line_entries * line_entries;
        if (filled >= used_entries) {
            batches_at_end[current] = ring.written();
            wait_until_done(batches_at_end[(current + shared_buffers / 2) % shared_buffers]);
            current = (current + 1) % shared_buffers;
            filled = 0;
        }
        Entry* const next = &memory[current * buffer_entries + filled];
        // An atomic instruction waits for the stores before it, which would fetch these lines one at a time.
        if (has_threads())
            for (U64 i = 0; i < entries; i += line_entries) arch::prefetch_to_write(next[i]);
        return next;
    }
};
constinit Pipeline* pipeline = nullptr;

}  // namespace

Entry* start_pipeline() {
    pipeline = new (map_zeroed(sizeof(Pipeline))) Pipeline;
    return pipeline->recording;
}

Entry* submit(ThreadModel& thread, Moment clock, U64 entries, const List<Change>& changes) {
    Pipeline& self = *pipeline;
    const bool wants_second_core = self.placement.use_second_core([] { pipeline->ring.serve(); });
    const bool second_core = wants_second_core && self.recording != self.local_buffer;
    const Change* change = changes.begin();
    for (U64 start = 0, end = 0; start < entries || change != changes.end(); start = end) {
        self.wait_until_done(second_core ? self.ring.written() - Ring::capacity + 1 : self.ring.written());
        BatchChanges& taken = second_core ? self.ring.next_changes() : self.local_changes;
        std::size_t count = 0;
        for (end = std::min<U64>(entries, start + max_trace_entries); change != changes.end(); ++change) {
            const U64 position = std::min<U64>(change->position, entries);
            if (position > end || count == taken.size()) {
                end = std::min(end, position);
                break;
            }
            taken[count] = *change;
            taken[count++].position = static_cast<U32>(position - start);
        }
        const Entry* const first = self.recording + start;
        const Batch batch{
            &thread,
            {first, first + site_offset, static_cast<U32>(end - start), thread.caches.sharer.number, clock + start},
            {taken.data(), count}};
        if (second_core) {
            self.ring.push(batch);
        } else {
            batch.run_first_level(self.local_result);
            batch.run_rest(self.local_result);
        }
    }
    return self.recording = wants_second_core ? self.advance(second_core ? entries : 0) : self.local_buffer;
}

void wait_for_model() {
    // A program that asks for its counts often would spend its time waiting for the other core.
    pipeline->placement.stay_on_one_core(256);
    pipeline->wait_until_done(pipeline->ring.written());
}

void end_model_thread() {
    wait_for_model();
    const long thread = pipeline->placement.forget_thread();
    if (thread < 0) return;
    pipeline->ring.end_serving();
    wait_for_end_of(thread);
}

void forget_model_thread() { pipeline->placement.forget_thread(); }

}  // namespace countersign::sim
