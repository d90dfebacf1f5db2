#pragma once

// Counts by instruction and data object.

#include "tool/pipeline/simulation.hpp"

namespace countersign::sim {

/// Whether entries other than loads and stores need their site.
bool attributes_code();

void start_attribution(const Hierarchy& hierarchy);
/// Takes the trace that `hierarchy` has just run.
void attribute(const Hierarchy& hierarchy, Trace trace, std::span<const ObjectChange> changes);

// The model must be idle for these.
/// Writes the counts to a new file in the run's folder, and forgets them.
void save_profile();
void forget_attributed_counts();

}  // namespace countersign::sim
