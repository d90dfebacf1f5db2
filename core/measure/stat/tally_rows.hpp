#pragma once

#include <countersign/backend.hpp>
#include <countersign/run.hpp>

#include <chrono>

namespace countersign {

/// Turns a backend's tallies into readings.
class TallyRows {
public:
    /// `cpus` are the counted CPUs, in the order of the tallies' rows; empty for a command or a process.
    TallyRows(const Plan& plan, const CounterBackend& backend, const std::vector<int>& cpus);

    /// Adds each event's total and, for CPUs, a row per socket and per CPU. `time` marks them as an interval's.
    void add(std::vector<Reading>& readings, std::span<const Tally> tallies,
             const std::map<std::size_t, Obstacle>& missing, std::optional<double> time) const;
    void add_elapsed(std::vector<Reading>& readings, std::chrono::nanoseconds elapsed,
                     std::optional<double> time) const;
    /// Records on each total what was programmed, what it means, and whose work and which code it covers.
    void describe(std::vector<Reading>& readings) const;

private:
    /// On a hybrid CPU, an event may belong to one core type.
    [[nodiscard]] bool exists_on(const PlannedEvent& event, int cpu) const;

    const Plan& plan_;
    std::string backend_;
    Quality exact_;
    Scope scope_;
    std::vector<int> cpus_;
    std::map<int, int> socket_of_;
};

}  // namespace countersign
