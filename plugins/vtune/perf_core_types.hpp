#pragma once

#include <countersign/value.hpp>
#include "perf_row.hpp"

namespace countersign::vtune {

/// A row of perf's, with its numbers read.
struct PerfCount {
    const PerfRow* row = nullptr;
    Value value;
    /// The part of its enabled time for which the counter ran.
    double share = 1;
    std::optional<double> running_ns;
    bool is_supported = true;
    Subject subject = Subject::unknown;
    /// Where its run of perf starts, since `--append` puts several in one file.
    std::size_t run_line = 0;
    /// How often the event stood before for the same interval and part.
    std::size_t occurrence = 0;
};

/// While a task runs on one core type of a hybrid CPU, the counters of the others stand still. perf takes that for
/// multiplexing and scales each count up to the whole run, so that their sum is far too large. This scales each back
/// to the time on its type. Counts of whole CPUs are right as they are. Where the file does not show which kind it
/// holds, the values that depend on it say what was assumed, in `reason` and `remedy`.
void undo_core_type_scaling(std::vector<PerfCount>& counts);

}  // namespace countersign::vtune
