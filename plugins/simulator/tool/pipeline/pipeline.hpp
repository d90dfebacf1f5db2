#pragma once

// From generated code to counts. The recorder owns the buffer that generated code appends to, and submits it here every
// few thousand entries. It is cut into batches, which go through the model and then each analysis (simulation.hpp):
// on a second core while one is free (ring.hpp), and otherwise in the caller. The order is the same either way, and so
// are the counts.

#include "simulation.hpp"

namespace countersign::sim {

/// Generated code never checks the bounds of its buffer. Instead it runs in slices of at most `max_slice` of VEX's
/// event checks, between two of which it only moves forward within `unchecked_code_bytes`.
inline constexpr int max_slice = 512;
inline constexpr U64 unchecked_code_bytes = 4096;
/// Room for the worst slice. Only the beginning is ever touched.
inline constexpr U64 buffer_entries = 4 * U64{max_slice} * unchecked_code_bytes;
inline constexpr U64 shared_buffers = 8;
/// Each entry's site is this many entries after it: past all buffers, and in other sets of the host's L1.
inline constexpr U64 site_offset = (shared_buffers + 1) * buffer_entries + 256;

/// Returns where to record the first trace.
Entry* start_pipeline();
/// Takes a trace recorded from `clock` on at the place last returned, and returns where to record the next.
Entry* submit(ThreadModel& thread, Moment clock, U64 entries, const List<Change>& changes);
/// After this the caller may use the model, until it submits again.
void wait_for_model();
/// It starts again when it is next worth having.
void end_model_thread();
/// The model's thread does not exist in a forked child.
void forget_model_thread();

}  // namespace countersign::sim
