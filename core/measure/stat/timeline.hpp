#pragma once

#include "pass.hpp"
#include "tally_rows.hpp"

#include <chrono>

namespace countersign {

/// Turns running totals into rows for each interval. After a sleep every cache is cold, which makes formatting and
/// writing one interval cost more than reading it, so short intervals are handed on in batches.
class Timeline {
public:
    Timeline(const Pass& pass, const TallyRows& rows, Run& run);

    void add(std::vector<Tally> totals, std::chrono::nanoseconds since_start);
    /// Makes the counts of the intervals that have not been handed on, and of all later ones, unavailable.
    void withdraw(const Obstacle& why);
    /// Hands on the intervals that are still waiting.
    void hand_on();

private:
    struct Totals {
        std::vector<Tally> tallies;
        std::chrono::nanoseconds since_start{};
    };

    void add_rows(std::vector<Reading>& readings, Totals totals);

    const Pass& pass_;
    const TallyRows& rows_;
    Run& run_;
    std::map<std::size_t, Obstacle> missing_;
    Totals previous_;
    std::vector<Totals> waiting_;
    /// Kept between batches for their memory.
    Run batch_;
    std::vector<Run> intervals_;
};

}  // namespace countersign
