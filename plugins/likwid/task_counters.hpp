#pragma once

#include "running_counters.hpp"
#include "support/files.hpp"

#include <sys/types.h>

#include <string>

namespace countersign::likwid {

/// Tells a LIKWID that is built for perf_event whom to count. Without it, it wants every task, which few users may
/// have.
inline constexpr const char* task_variable = "LIKWID_PERF_PID";

/// Counts a thread and all that it starts later, while they are on `cpus`, with a LIKWID that is built for perf_event.
///
/// LIKWID opens the events, but reads them without their times and so cannot tell that they were multiplexed. Each is
/// therefore taken over and read through a companion in its group, which has the times and needs no counter.
class TaskCounters final : public RunningCounters {
public:
    /// `task` is 0 for the calling thread. Opens LIKWID and closes it again. Throws Error.
    TaskCounters(std::span<const std::string> events, std::span<const int> cpus, pid_t task);

    [[nodiscard]] bool sample(int cpu_index) noexcept override;

private:
    struct Event {
        Descriptor counter;
        Descriptor companion;
    };
    struct Cpu {
        std::vector<Event> events;
        /// Runs whenever the tasks are on this CPU. An event's own enabled time goes on while they are elsewhere.
        Descriptor clock;
        /// As the last sample ended.
        std::uint64_t clock_ns = 0;
    };

    /// For each event asked for, its index in `Cpu::events`.
    std::vector<int> places_;
    std::vector<Cpu> cpus_;
};

}  // namespace countersign::likwid
