#pragma once

#include "pmus.hpp"

#include <countersign/known_work.hpp>

#include <cmath>

// Checks on a tool that programs the PMU for us. Such tools report a dead or multiplexed counter as if all were well.

namespace countersign {

[[nodiscard]] inline Obstacle no_pmu(const std::string& tool) {
    return {tool + " finds no PMU on this machine", "use -b simulator, or give a virtual machine a virtual PMU"};
}

[[nodiscard]] inline Obstacle dead_counters(const std::string& tool) {
    return {tool + "'s counters read 0 for work that must count, as in some virtual machines", "use -b simulator"};
}

/// What a tool wrote to an event-select register and its extra one, without the privilege, interrupt and enable bits.
[[nodiscard]] inline Encoding encoding_in_registers(std::uint64_t select, std::uint64_t extra) {
    constexpr std::uint64_t control_bits = 0x53'0000;
    return {select & ~control_bits, extra, {}, {}, {}};
}

/// One more hardware counter beside a tool's own, which the kernel schedules as it does theirs, and which says so.
class PmuWitness {
public:
    /// Follows `pid` (0 for this thread) and its later children. Open it after the tool's counters, pinned if they are.
    PmuWitness(pid_t pid, bool pinned) {
        perf_event_attr attributes = user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
        attributes.pinned = pinned;
        attributes.inherit = 1;
        event_ = open_event(attributes, pid, -1);
    }

    /// Why `tool`'s counts so far are too low, or nothing if the PMU was theirs throughout.
    [[nodiscard]] std::optional<Obstacle> objection(const std::string& tool) const {
        const std::string remedy = "stop other users of the PMU, or use -b perf_event, which scales";
        const std::optional<Tally> tally = tally_of(event_);
        if (!tally) return Obstacle{"no counter was free to check that " + tool + "'s were not multiplexed", remedy};
        const auto [count, enabled_ns, running_ns] = *tally;
        if (running_ns >= enabled_ns) return std::nullopt;
        return Obstacle{
            "the counters were multiplexed and ran for " +
                std::to_string(std::lround(100.0 * static_cast<double>(running_ns) / static_cast<double>(enabled_ns))) +
                "% of the time, which " + tool + " does not correct for",
            remedy};
    }

private:
    Descriptor event_;
};

}  // namespace countersign
