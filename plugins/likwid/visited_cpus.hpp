#pragma once

#include "support/files.hpp"

#include <sys/types.h>

#include <vector>

namespace countersign::likwid {

/// The CPUs that a process and its descendants run on. Only their counts belong to the program.
class VisitedCpus {
public:
    explicit VisitedCpus(pid_t program);

    /// Adds up the time spent on each CPU since the last call or, unless `keep`, drops it.
    void sample(bool keep);
    /// In order, without those that it only touched, as hwloc touches all. Where perf_event is forbidden, `counted`.
    [[nodiscard]] std::vector<int> list(const std::vector<int>& counted) const;

private:
    struct Clock {
        Descriptor event;
        std::uint64_t last_ns = 0;
        std::uint64_t kept_ns = 0;
    };
    std::vector<Clock> clocks_;
};

}  // namespace countersign::likwid
