#pragma once

#include <countersign/plan.hpp>
#include "support/files.hpp"

#include <span>
#include <string>
#include <vector>

namespace countersign::likwid {

/// Whether this LIKWID is built for perf_event, and so counts tasks and leaves the registers to the kernel.
[[nodiscard]] bool uses_perf_event();
/// For such a LIKWID, which does not say why `what` failed to open.
[[nodiscard]] Obstacle kernel_refuses(const std::string& what);
/// Empty, with the reason in `errno`, if the CPU's registers cannot be opened.
[[nodiscard]] Descriptor open_registers(int cpu);
/// Keeps other countersign processes off these CPUs' counters while the result lives, or throws Error. LIKWID's own
/// check misses the fixed counters, and a second user would set those to zero.
[[nodiscard]] std::vector<Descriptor> claim_cpus(std::span<const int> cpus);
/// The first call sleeps for a second.
void calibrate_clock();
/// Opens LIKWID's access to the counters of `cpus`, or throws Error. The first call calibrates the clock, and forks.
void open_perfmon(std::span<const int> cpus);
/// Clears the counters that were programmed.
void close_perfmon();

/// An event set of LIKWID's perfmon module, the layer that its markers call. Failures are thrown as Error.
class EventSet {
public:
    /// Each is "EVENT:COUNTER[:OPTION...]", and may be repeated. Nothing is programmed yet.
    explicit EventSet(std::span<const std::string> events);

    [[nodiscard]] const std::vector<std::string>& events() const { return events_; }
    /// Each event's index in the group: repeated events share one.
    [[nodiscard]] const std::vector<int>& places() const { return places_; }

    /// Programs the counters of every CPU and sets them to zero.
    void start() const;
    /// Reads the counters of one CPU, given by its index among those opened.
    [[nodiscard]] bool sample(int cpu_index) const noexcept;
    /// Between the last two samples, as LIKWID has it.
    [[nodiscard]] double increase(std::size_t event, int cpu_index) const noexcept;

private:
    std::vector<std::string> events_;
    std::vector<int> places_;
    int group_;
};

}  // namespace countersign::likwid
