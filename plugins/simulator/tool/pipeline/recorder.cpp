#include "recorder.hpp"

#include "sites.hpp"
#include "tool/schedule/schedule.hpp"
#include "tool/schedule/spins.hpp"

#include <algorithm>

namespace countersign::sim {
namespace {

/// Small enough to stay in the host's L1, large enough to make a batch's fixed costs vanish.
constexpr U64 batch_entries = 1536;
// What these add to a thread's clock.
constexpr U64 pause_steps = 128;
constexpr U64 system_call_steps = 256;

struct Thread {
    ThreadModel* model;
    int pauses;
    U32 spins;  // found since it last did anything else
    SpinFinder spin_finder;
};

struct Recorder {
    Entry* start = start_pipeline();
    Entry* end = start;
    List<Change> changes;
    Array<Thread> threads{max_threads + 1};
    ThreadId owner = 1;  // of what is in the buffer
    Moment start_clock = 0;
    U64 clocked = 0;  // entries that the owner's clock has counted

    Guest* guest = nullptr;  // while generated code runs
    int slice = 64;
    int events_after_slice = 0;
    U32 random = 0;

    [[nodiscard]] SpinFinder& spin_finder() const { return threads[owner].spin_finder; }
    [[nodiscard]] U64 size() const { return static_cast<U64>((guest != nullptr ? guest->cursor : end) - start); }
};
constinit Recorder* recorder = nullptr;

ThreadModel& model_of(ThreadId thread) {
    ThreadModel*& model = recorder->threads[thread].model;
    if (model == nullptr) model = create<ThreadModel>(exchange().model);
    return *model;
}

void submit_buffer() {
    Recorder& self = *recorder;
    const U64 size = is_paused(self.owner) ? 0 : self.size();
    if (size != 0 || self.changes.size() != 0)
        self.start = submit(model_of(self.owner), self.start_clock, size, self.changes);
    if (size != 0) self.threads[self.owner].spins = 0;
    self.changes.clear();
    self.clocked = 0;
    self.start_clock = thread_clock();
    self.spin_finder().forget();
    self.end = self.start;
    if (self.guest != nullptr) self.guest->cursor = self.end;
}

void start_slice(int events) {
    Recorder& self = *recorder;
    int slice = self.slice;
    if (has_threads()) {
        // Lest every turn end at the same point of a loop, such as inside its lock.
        self.random = self.random * 1664525 + 1013904223;
        slice = self.spin_finder().is_unsure() ? 1 : std::max(slice - static_cast<int>(self.random >> 29), 1);
        if (turn_is_over()) events = 0;
    }
    slice = std::min(events, slice);
    self.guest->registers.host_EvC_COUNTER = static_cast<UInt>(slice);
    self.events_after_slice = events - slice;
}

void update_clock() { advance_clock(recorder->size() - std::exchange(recorder->clocked, recorder->size())); }

/// If the thread spins, keeps only the first round in the trace, and lets it rest.
void look_for_spin(bool says_it_waits) {
    Recorder& self = *recorder;
    const std::span<const Entry> trace{self.start, self.size()};
    const std::optional<Rounds> rounds = self.spin_finder().look(trace, registers_of(self.owner), says_it_waits);
    if (!rounds) return;
    if (!exchange().has_spun) exchange().has_spun = true;
    const Watch watch{trace.last(rounds->length)};
    const std::size_t first = rounds->start_in(trace);
    const U32 spins = first == 0 ? self.threads[self.owner].spins : 0;
    self.clocked = spins != 0 ? 0 : first + rounds->length + (trace.size() - first) % rounds->length;
    (self.guest != nullptr ? self.guest->cursor : self.end) = self.start + self.clocked;
    for (Change& change : self.changes) change.position = std::min(change.position, static_cast<U32>(self.clocked));
    submit_buffer();
    self.threads[self.owner].spins = spins + 1;
    // Otherwise it only lets some time pass.
    if (!says_it_waits || !watch.is_empty()) rest_until_change(watch, spins);
}

void drop(Thread& thread) {
    if (thread.model != nullptr) destroy(thread.model);
    thread = {};
}

}  // namespace

void start_recorder() { recorder = create<Recorder>(); }

void enter_generated_code(ThreadId thread, arch::Registers& registers) {
    auto& guest = reinterpret_cast<Guest&>(registers);
    // A thread that keeps leaving generated code, say for system calls, never reaches the end of a slice.
    if (recorder->size() >= batch_entries) submit_buffer();
    take_buffer(thread);
    if (recorder->size() == 0) recorder->start_clock = thread_clock();
    recorder->guest = &guest;
    guest.cursor = recorder->end;
    start_slice(static_cast<int>(guest.registers.host_EvC_COUNTER));
}

void leave_generated_code() {
    if (recorder->guest == nullptr) return;
    Guest& guest = *std::exchange(recorder->guest, nullptr);
    recorder->end = guest.cursor;
    update_clock();
    guest.registers.host_EvC_COUNTER += static_cast<UInt>(recorder->events_after_slice);
}

void leave_generated_code_at_fault() {
    if (recorder->guest == nullptr) return;
    Guest& guest = *recorder->guest;
    const U64 pc = arch::pc_of(guest.registers) += static_cast<U64>(guest.checkpoint >> checkpoint::distance_shift);
    const auto noted = static_cast<U64>(guest.checkpoint);
    guest.cursor += checkpoint::entries.read(noted);
    if (trace_sites() != Sites::none) guest.cursor[site_offset] = site_at(pc);
    *guest.cursor++ = entry::fetch_of(pc) | entry::instructions.holding(checkpoint::instructions.read(noted)) |
                      entry::branch.holding(checkpoint::branches.read(noted));
    leave_generated_code();
}

bool next_slice() {
    Recorder& self = *recorder;
    if (self.events_after_slice == 0) return false;
    update_clock();
    if (has_threads()) look_for_spin(false);
    if (!self.spin_finder().is_unsure() && (!has_threads() || self.size() != 0)) {
        const U64 fitting = static_cast<U64>(self.slice) * batch_entries / std::max<U64>(self.size(), 1);
        self.slice = static_cast<int>(std::clamp<U64>((fitting + static_cast<U64>(self.slice)) / 2, 2, max_slice));
        submit_buffer();
    }
    start_slice(self.events_after_slice);
    return true;
}

void note_pause() {
    if (!has_threads()) return;
    advance_clock(pause_steps);
    look_for_spin(true);
}

void note_system_call(long number) {
    advance_clock(system_call_steps);
    if (number == SYS_sched_yield) return note_pause();
    if (number != SYS_clock_gettime && number != SYS_gettimeofday) recorder->spin_finder().forget();
}

Guest& running_guest() { return *recorder->guest; }

void record(Change change) {
    change.position = static_cast<U32>(recorder->size());
    recorder->changes.push(change);
}

void take_buffer(ThreadId thread) {
    if (thread != recorder->owner) submit_buffer();
    recorder->owner = thread;
}

void record_fetches(U64 start, U64 length) {
    const U64 line_bytes = exchange().model.l1i.line_bytes;
    const U64 end = start + std::min(length, unchecked_code_bytes);
    for (U64 line = start / line_bytes * line_bytes; line < end; line += line_bytes) {
        if (trace_sites() != Sites::none) recorder->end[site_offset] = site_at(std::max(line, start));
        *recorder->end++ = entry::fetch_of(line);
    }
}

void set_paused(ThreadId thread, bool pause) {
    submit_buffer();
    if (pause || is_paused(thread)) recorder->threads[thread].pauses += pause ? 1 : -1;
}

bool is_paused(ThreadId thread) { return recorder->threads[thread].pauses != 0; }

void end_thread(ThreadId thread) {
    if (is_recording() && recorder->threads[thread].model != nullptr) {
        take_buffer(thread);
        record({.kind = Change::Kind::end_thread});
    }
    catch_up();
    drop(recorder->threads[thread]);
}

void keep_only_thread(ThreadId thread) {
    for (ThreadId other = 1; other < VG_N_THREADS; ++other)
        if (other != thread) drop(recorder->threads[other]);
}

void catch_up() {
    submit_buffer();
    wait_for_model();
}

Counts counts_for(ThreadId thread, bool whole_process) {
    catch_up();
    ThreadModel& model = model_of(thread);
    if (model.timer) model.timer->restart();
    return whole_process ? process_counts() : model.counts;
}

}  // namespace countersign::sim
