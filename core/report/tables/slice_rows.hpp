#pragma once

#include <countersign/run.hpp>

namespace countersign {

/// All that a run holds about one slice. It points into the run.
struct SliceRows {
    Slice slice;
    std::optional<double> calls;
    std::vector<const Reading*> readings;
    std::vector<const Metric*> metrics;
};

/// The run's slices, in order of first appearance.
std::vector<SliceRows> rows_by_slice(const Run& run);

}  // namespace countersign
