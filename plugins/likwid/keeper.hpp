#pragma once

#include "running_counters.hpp"
#include "support/helper_process.hpp"
#include "visited_cpus.hpp"

namespace countersign::likwid {

/// Adds up a whole command's counts, in a process of its own, and lends the counters to the program for its regions.
class Keeper {
public:
    Keeper(std::vector<int> cpus, RunningCounters& counters, pid_t program);

    /// Adds up what was counted since the last call or, unless `keep`, drops it.
    void sample(bool keep);
    /// Lends the counters to one process at a time, until the plugin hangs up.
    void serve(const LineChannel& report, const Descriptor& handover);
    /// Whether the counters were lent, the CPUs that were visited, and for each event its count, its enabled and
    /// running times, and its gaps.
    [[nodiscard]] Reply conclude();

private:
    void lend(LineChannel asker);
    /// Takes in the wraps that the borrower has reported, and forgets a borrower that has ended.
    void hear_borrower();

    std::vector<int> cpus_;
    RunningCounters& counters_;
    VisitedCpus visited_;
    /// The program's, from its `exec` on; empty unless LIKWID counts tasks.
    Descriptor page_faults_;
    /// By CPU and then by event.
    std::vector<std::vector<Total>> kept_;
    bool readable_ = true;
    LineChannel borrower_;
    std::optional<std::chrono::steady_clock::time_point> lent_at_;
    /// By event: a wrap that only the borrower saw.
    std::vector<bool> wrapped_unseen_;
};

}  // namespace countersign::likwid
