#pragma once

#include <countersign/backend.hpp>
#include "measure/regions/region_reader.hpp"

// Counters that the program pins go first on the PMU. If the command's own do not fit beside them, those stop at the
// first marker, and what they counted until then says nothing about the rest of the run.
namespace countersign {

/// Adds to `totals` what the pinned counters counted, for each event where the two took turns and did not overlap.
void add_held_counts(std::vector<Tally>& totals, const RegionReport& report, const Plan& plan);

/// Declares the counters of each event missing that is still too far from whole to be scaled.
void withdraw_displaced(Outcome& outcome, std::span<const Tally> totals, const Plan& plan);

}  // namespace countersign
