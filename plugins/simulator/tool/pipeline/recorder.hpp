#pragma once

// The buffer that generated code appends to, and the threads that take turns at it.

#include "pipeline.hpp"
#include "tool/valgrind/valgrind.hpp"

namespace countersign::sim {

/// What generated code notes before an instruction that may fault. It is one signed 32-bit constant, which is the
/// cheapest to store.
namespace checkpoint {
inline constexpr Field instructions{0, entry::instructions.bits};  ///< retired, and carried by no entry yet
inline constexpr Field branches{instructions.end(), 1};            ///< likewise
inline constexpr Field entries{branches.end(), 6};                 ///< written past the cursor
/// From here up is the instruction's address less the instruction pointer, which is not kept up to date.
inline constexpr unsigned distance_shift = entries.end();
inline constexpr std::int64_t longest_distance = (1 << (31 - distance_shift)) - 1;
}  // namespace checkpoint

/// A thread's registers, followed by the shadow area that Valgrind leaves to the tool. Generated code reaches all of
/// it through one host register.
struct Guest {
    arch::Registers registers;
    Entry* cursor;  ///< where the next trace entry goes
    std::int64_t checkpoint;
    /// Of the outermost allocator that is running.
    struct {
        U64 awaited_sp;  ///< the stack pointer that it will return with, or 0 if there is none
        U64 bytes;
        U64 old_block;
        U64 result_at;
    } allocation;
};

void start_recorder();
Guest& running_guest();

/// At this point of the trace.
void record(Change change);
/// Before recording for a thread that may not have been the last to run.
void take_buffer(ThreadId thread);

/// Appends fetches of this code, from outside generated code.
void record_fetches(U64 start, U64 length);

/// Before each one. It takes virtual time, and most show that the thread does not spin.
void note_system_call(long number);

/// Pauses nest.
void set_paused(ThreadId thread, bool pause);
bool is_paused(ThreadId thread);
void end_thread(ThreadId thread);
void keep_only_thread(ThreadId thread);

/// Models all that has been recorded.
void catch_up();
/// For a thread that reads its own counts, or those of its process.
Counts counts_for(ThreadId thread, bool whole_process);

}  // namespace countersign::sim
