#pragma once

#include <countersign/counters.hpp>
#include "runtime/counter_source.hpp"

namespace countersign {

/// What one read of a `Counters` object found. Values are worked out only when asked for, so a read is just a copy.
struct ReadResult {
    std::shared_ptr<const BackendPlan> backend_plan;
    /// The events that were asked for, in that plan.
    std::vector<const PlannedEvent*> events;
    Quality exact = Quality::counted;
    /// One of each per counter of the plan.
    std::vector<Tally> totals;
    std::vector<double> costs;
    /// Why the totals mean nothing.
    std::optional<Obstacle> fault;

    [[nodiscard]] EventValue value(const PlannedEvent& event) const;
    /// Throws Error for an event that was not asked for.
    [[nodiscard]] EventValue value_named(std::string_view event) const;
};

}  // namespace countersign
