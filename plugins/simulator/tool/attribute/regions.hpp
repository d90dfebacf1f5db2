#pragma once

// The program's threads say here where regions begin and end, so that `record` can keep each one's rows apart.

#include "tool/pipeline/recorder.hpp"

namespace countersign::sim {

/// Longer names are cut.
U32 region_named(const char* name, std::size_t bytes);
/// One whose name is known only when it ends.
U32 unnamed_region();
void name_region(U32 region, const char* name);
/// Null if it has none yet. The model's thread may ask.
const char* name_of_region(U32 region);

void mark_region(U32 region, bool begins, bool covers_process);

/// Callgrind's client requests act as markers. Returns false for any other.
bool serve_callgrind_request(ThreadId thread, const UWord* request);
void start_callgrind_requests();
/// Hands on what they counted, as the program ends or execs.
void save_callgrind_regions();
/// In a forked child.
void forget_callgrind_regions();

}  // namespace countersign::sim
