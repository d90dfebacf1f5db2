#pragma once

#include <countersign/known_work.hpp>
#include "default_backends.hpp"
#include "pmus.hpp"

#include <cmath>

// Checks on a tool that programs the PMU for us. Such tools report a dead or multiplexed counter as if all were well.

namespace countersign {

[[nodiscard]] inline Obstacle no_pmu(const std::string& tool) {
    return simulate_instead(tool + " finds no PMU on this machine", "give a virtual machine a virtual PMU");
}

[[nodiscard]] inline Obstacle dead_counters(const std::string& tool) {
    return simulate_instead(tool + "'s counters read 0 for work that must count, as in some virtual machines");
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
        const std::optional<Tally> tally = tally_of(event_);
        if (tally && tally->running_share() == 1) return std::nullopt;
        const std::string remedy =
            "stop other users of the PMU, or use " + option_for(Role::hardware) + ", which scales";
        if (!tally) return Obstacle{"no counter was free to check that " + tool + "'s were not multiplexed", remedy};
        return Obstacle{"the counters were multiplexed and ran for " +
                            std::to_string(std::lround(100 * tally->running_share())) + "% of the time, which " + tool +
                            " does not correct for",
                        remedy};
    }

private:
    Descriptor event_;
};

}  // namespace countersign
