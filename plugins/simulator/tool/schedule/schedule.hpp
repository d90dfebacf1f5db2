#pragma once

// Runs the program's threads in virtual time, so that their order follows from the program and not from the host.
// Scheduler (model/threads/scheduler.hpp) chooses whose turn it is, and turns.cpp makes that Valgrind's lock. waits.cpp
// tells it of futexes and sleeps, and blocking.cpp which other calls may wait for a thread. spins.hpp finds threads
// that wait without the kernel. None of this acts in a process with one thread.

#include "model/threads/scheduler.hpp"
#include "tool/valgrind/valgrind.hpp"

namespace countersign::sim {

/// Whether the process has more than one thread now.
bool has_threads();

// Of the running thread.
Moment thread_clock();
void advance_clock(U64 steps);
bool turn_is_over();

/// Before the `clone` that makes a thread.
void expect_thread(ThreadId child);
/// After any `clone`.
void admit_thread(const UWord* arguments, SysRes result);
/// The running thread will not run again.
void retire_thread();

/// Answers a call that only wakes threads, or that would not wait.
std::optional<long> answer_futex_call(const SystemCall& call);
/// Follows a successful call, if it has to do with waiting.
void note_for_waits(UInt number, const UWord* arguments, U64 result);

}  // namespace countersign::sim
