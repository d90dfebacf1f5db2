#pragma once

#include "timing/access_timer.hpp"

#include <algorithm>
#include <compare>
#include <optional>

namespace countersign::experiments {

struct CacheShape {
    std::size_t size_bytes = 0;
    std::size_t ways = 0;
    std::size_t line_bytes = 0;

    auto operator<=>(const CacheShape&) const = default;
};

struct FirstLevel {
    CacheShape shape;
    /// Lines that fill the cache exactly, and one more than fill one set.
    Offsets filling;
    Offsets overfull;
    int agreeing_trials = 0;
    int trials = 0;
    bool certain = false;
    /// By `has_more_ways`, after the trials.
    bool refuted = false;

    /// A chase round this many pages hardly ever hits in this level.
    [[nodiscard]] std::size_t clearing_pages(std::size_t page_bytes) const {
        return 3 * std::max<std::size_t>(1, shape.size_bytes / page_bytes);
    }
};

/// Whether the first level can be filled just now. If not, another hardware thread is using this core's caches, and
/// makes them look as if they had fewer ways.
[[nodiscard]] bool core_is_ours(AccessTimer& timer, const FirstLevel& level);

/// Whether the overfull set fits just now, which proves that another thread held ways in all the trials.
[[nodiscard]] bool has_more_ways(AccessTimer& timer, Random& random, const FirstLevel& level);

/// Finds the L1 data cache from conflicts within one set, which prefetchers and neighbours barely disturb.
/// Nothing if no trial succeeded before the timer reached `deadline_seconds`.
[[nodiscard]] std::optional<FirstLevel> find_first_level(AccessTimer& timer, Random& random, double deadline_seconds);

}  // namespace countersign::experiments
