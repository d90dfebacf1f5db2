#pragma once

#include <countersign/export.h>

// Work that must cause each portable event, for a backend to try its counters on.

namespace countersign {

/// Some microseconds of instructions, mispredicted branches, page faults, and code, loads and stores that miss every
/// cache.
COUNTERSIGN_API void do_brief_known_work();
/// The same, and then some milliseconds of loads that each level of cache serves.
COUNTERSIGN_API void do_known_work();

}  // namespace countersign
