#pragma once

// From generated code to counts. The recorder owns the buffer that generated code appends to, and submits it here every
// few thousand entries. It is cut into batches, which go through the model and then each analysis (simulation.hpp):
// on a second core while one is free (ring.hpp), and otherwise in the caller. The order is the same either way, and so
// are the counts.

#include "simulation.hpp"
#include "trace_buffers.hpp"

namespace countersign::sim {

/// Returns where to record the first trace.
Entry* start_pipeline();
/// Takes a trace recorded at the place last returned, and returns where to record the next.
Entry* submit(ThreadModel& thread, U64 entries, const List<ObjectChange>& changes);
/// After this the caller may use the model, until it submits again.
void wait_for_model();
/// The model's thread does not exist in a forked child.
void forget_model_thread();

}  // namespace countersign::sim
