#pragma once

// Which data object each access belongs to. The program's threads watch its files, its mappings and its
// own allocator, which stays in place so that heap blocks lie where they would without us. They record each change in
// the trace. The analysis in attribution.cpp replays those changes on an ObjectMap, and counts by site and object.

#include "object_map.hpp"
#include "tool/pipeline/recorder.hpp"

namespace countersign::sim {

void start_allocations();
void begin_thread_allocations(ThreadId thread);

/// The argument of `on_allocator_entry` if an allocator begins at this address, and otherwise 0.
U64 allocator_at(U64 address);
/// Follows a successful `mmap`, `mremap` or `munmap`, and ignores other system calls.
void note_mapping_call(ThreadId thread, UInt number, const UWord* arguments, U64 result);

// For generated code.
void on_allocator_entry(U64 which);
void on_allocator_return(U64 unused);

}  // namespace countersign::sim
