#pragma once

// The buffer that generated code appends to, and the threads that take turns at it.

#include "pipeline.hpp"
#include "tool/arch/guest.hpp"

namespace countersign::sim {

void start_recorder();

/// Around each stay in generated code.
void enter_generated_code(ThreadId thread, Guest& guest);
void leave_generated_code();
/// Called when the running slice is used up. Starts another, unless the thread's turn is over.
bool next_slice();
Guest& running_guest();

/// Changes the map of data objects at this point of the trace.
void record(ObjectChange change);

/// Appends fetches of this code, from outside generated code.
void record_fetches(U64 start, U64 length);

void pause_thread(ThreadId thread);
void resume_thread(ThreadId thread);
bool is_paused(ThreadId thread);
void end_thread(ThreadId thread);
void keep_only_thread(ThreadId thread);

/// Models all that has been recorded.
void catch_up();
Counts thread_counts(ThreadId thread);

}  // namespace countersign::sim
