#pragma once

#include "timing/first_level.hpp"

namespace countersign::experiments {

/// Tells whether reading some pages pushes another out of the second level.
///
/// It works on whole pages because some caches mix high address bits into the low bits of the set index. Lines at
/// one offset then spread over more sets than a way has pages, but a page still fills exactly one colour's sets.
class EvictionTest {
public:
    EvictionTest(AccessTimer& timer, Random& random, const CacheShape& first_level);

    /// True only if every one of several samples was slow. `target` must not be among `others`.
    [[nodiscard]] bool evicts(std::span<const Page> others, Page target);

private:
    AccessTimer& timer_;
    std::size_t line_bytes_;
    double miss_threshold_ns_ = 0;
};

/// Pages grouped by colour: those of one group compete for the same sets of the second level.
struct Colouring {
    std::vector<PageList> groups;
    std::size_t pool_size = 0;
    /// Every page of the pool found its group, so no colour is missing.
    bool complete = false;
};

/// Sorts a pool several times the cache's size into colours, as far as it gets before `deadline_seconds`.
[[nodiscard]] Colouring colour_pages(AccessTimer& timer, EvictionTest& test, Random& random,
                                     const CacheShape& first_level, double deadline_seconds);

}  // namespace countersign::experiments
