#pragma once

// The life of a simulated process: forks, execs, threads, and whatever it does that limits the counts.

#include "model/storage.hpp"
#include "tool/valgrind/public_api.hpp"

namespace countersign::sim {

/// Registers the callbacks. Before options are read.
void watch_process();
void end_program();

/// Whether Valgrind can run the program that this process is about to exec. One that it cannot runs natively.
bool can_simulate(const char* path);
bool is_in_exec();
/// Whether the program may carry on after a fault, and so needs every register exact at every access.
bool handles_faults();

// Called from generated code.
void note_unknown_instruction(U64 address);
void note_clock_instruction(U64 unused);

}  // namespace countersign::sim
