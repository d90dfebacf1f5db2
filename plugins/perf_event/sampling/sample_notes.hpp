#pragma once

#include <countersign/backend.hpp>
#include "sample_log.hpp"

namespace countersign::perf {

/// Adds the settings and caveats that say how good the samples are. `periods` and `tallies` go by counter.
void describe_samples(Outcome& outcome, const Plan& plan, const SampleLog::Totals& totals,
                      std::span<const std::uint64_t> periods, std::span<const Tally> tallies);

}  // namespace countersign::perf
