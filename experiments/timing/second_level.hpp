#pragma once

#include "timing/first_level.hpp"

#include <optional>

namespace countersign::experiments {

struct SecondLevel {
    std::size_t ways = 0;
    bool ways_certain = false;
    /// Groups of pages that compete for the same sets; a way holds one page of each. An estimate unless all were found.
    std::size_t colours = 0;
    std::size_t found_colours = 0;
    bool all_colours_found = false;
    /// Colours that were seen to hold exactly `ways` pages.
    std::size_t agreeing_colours = 0;
    std::size_t size_bytes = 0;
    bool size_certain = false;
};

/// Finds a physically indexed L2 without knowing any physical address: it sorts pages into colours with eviction
/// sets, then counts how many pages of each colour fit. Tries again until certain or until `deadline_seconds`.
[[nodiscard]] std::optional<SecondLevel> find_second_level(AccessTimer& timer, Random& random,
                                                           const FirstLevel& first_level, double deadline_seconds);

}  // namespace countersign::experiments
