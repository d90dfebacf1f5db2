#pragma once

// Takes traces to the model, which runs on a second core while one is free and otherwise in the caller. The order is
// the same either way, and so are the counts.

#include "simulation.hpp"
#include "trace_buffers.hpp"

namespace countersign::sim {

bool trace_has_sites();
/// Returns where to record the first trace.
Entry* start_pipeline();
/// Takes a trace recorded at the place last returned, and returns where to record the next.
Entry* submit(ThreadModel& thread, U64 entries, const List<ObjectChange>& changes);
/// After this the caller may use the model, until it submits again.
void wait_for_model();
/// The model's thread does not exist in a forked child.
void forget_model_thread();

}  // namespace countersign::sim
