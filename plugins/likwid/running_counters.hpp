#pragma once

#include <countersign/plan.hpp>

#include <vector>

namespace countersign::likwid {

/// One event's count on one CPU, from the start to the last sample.
struct Total {
    Tally tally;
    /// How many samples gave no usable increase. Two totals can be subtracted only if they agree in this.
    std::uint32_t gaps = 0;
};

[[nodiscard]] inline Obstacle unreadable_counters() {
    return {"LIKWID could not read the counters", "use -b perf_event"};
}

[[nodiscard]] inline Obstacle gap_in_count() {
    return {"LIKWID's counter went backwards, or may have wrapped around more than once",
            "stop other users of the PMU, or use -b perf_event"};
}

/// Counters that LIKWID has programmed, whether in the CPUs' registers or through perf_event. A CPU is given by its
/// index among those opened. Different threads may sample different CPUs at once.
class RunningCounters {
public:
    RunningCounters(std::size_t events, std::size_t cpus) : events_{events}, totals_(events * cpus) {}
    RunningCounters(const RunningCounters&) = delete;
    RunningCounters& operator=(const RunningCounters&) = delete;
    virtual ~RunningCounters() = default;

    /// Brings one CPU's totals up to date; false if its counters cannot be read.
    [[nodiscard]] virtual bool sample(int cpu_index) noexcept = 0;
    [[nodiscard]] std::span<Total> totals(int cpu_index) noexcept {
        return std::span{totals_}.subspan(cpu_index * events_, events_);
    }

private:
    std::size_t events_;
    std::vector<Total> totals_;
};

}  // namespace countersign::likwid
