#pragma once

#include <countersign/stat.hpp>
#include <countersign/table.hpp>

#include <string>

namespace countersign {

struct EvalRequest {
    /// A report that VTune or `perf stat` saved.
    std::string path;
    /// With nothing selected, the default set, and the `vtune` set too if the file has counts for it.
    Selection selection;
    /// The CPU file of the machine that counted. If empty, this machine's, unless the file's events and core types fit
    /// others better; the run then holds what is the same on all of those.
    std::string cpu;
    /// Any backend that loads saved counts; empty for the default.
    std::string backend;
};

/// Readings and metrics from saved counts. Each function of a VTune report becomes a region. What the file lacks is
/// `unavailable`. Throws Error, with file and line, for a file that cannot be read in exactly one way.
[[nodiscard]] COUNTERSIGN_API Run eval(const EvalRequest& request, const Context& context = {});

}  // namespace countersign
