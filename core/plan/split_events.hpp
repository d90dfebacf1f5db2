#pragma once

#include <countersign/run.hpp>
#include <countersign/schedule.hpp>

namespace countersign {

/// Replaces the readings of each event's terms, from all passes, by their sum.
COUNTERSIGN_API void add_up_split_events(Run& run, std::span<const SplitEvent> events);

}  // namespace countersign
