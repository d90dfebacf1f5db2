#pragma once

#include <countersign/run.hpp>
#include <countersign/schedule.hpp>

namespace countersign {

/// Replaces the readings of each event's terms, from all passes, by their sum.
COUNTERSIGN_API void join_pieces(Run& run, std::span<const SplitEvent> events);

}  // namespace countersign
