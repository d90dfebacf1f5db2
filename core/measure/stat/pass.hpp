#pragma once

#include <countersign/stat.hpp>

// How a program is measured. `Measurement` chooses the backend (choice.hpp) and gets a plan for each pass. A pass lets
// the backend wrap the command, forks, and holds the child before `exec` until the backend is counting. It then waits,
// reading intervals if asked, and turns the totals, the regions and any profile into rows of a run. Every other job
// that runs a program does so through `Measurement`.

namespace countersign {

/// One run of the program, or one stretch of watching, with one plan.
struct Pass {
    const StatRequest& request;
    const Context& context;
    CounterBackend& backend;
    const Plan& plan;
    /// Whether to report the wall time as `elapsed`. The command's comes from the first pass alone.
    bool times;
    bool is_first;
};

/// `run`, with the pass's readings, regions, exit status and caveats added.
Run run_pass(const Pass& pass, Run run);

/// The wall time, in ns, of one run of `request`'s command with nothing counted and its output discarded.
double time_native_run(const StatRequest& request);

[[nodiscard]] bool is_interrupted(const StatRequest& request);
/// Throws if an interrupt left `run` with no count, so that it cannot replace an earlier result.
void refuse_empty_interruption(const StatRequest& request, const Run& run);

}  // namespace countersign
