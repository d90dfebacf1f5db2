#pragma once

#include "runtime/counter_source.hpp"

// Counters that a program pins to the PMU may displace those through which `stat` counts the whole command. So `stat`
// is told of them and, if they count its own plan, is given their totals when they close or the process exits.
namespace countersign {

/// Both do nothing outside `stat`, or for counters that are not pinned.
void note_opened(Snapshotter& snapshotter, const BackendPlan& backend_plan) noexcept;
void note_closing(Snapshotter& snapshotter) noexcept;

}  // namespace countersign
