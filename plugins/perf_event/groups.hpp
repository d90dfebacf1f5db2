#pragma once

#include "event.hpp"

#include <span>
#include <vector>

namespace countersign::perf {

struct Member {
    /// An index into `Plan::counters`.
    std::size_t counter;
    perf_event_attr attributes;
};

/// Events of one PMU that run together. The first is the leader.
using Group = std::vector<Member>;

/// The plan's groups as the kernel needs them: one per PMU, and split where a trial shows that they cannot run whole.
/// Every member's `read_format` suits `read_group`. Throws Error for a counter that the kernel does not know.
std::vector<Group> groups_of(const Plan& plan);

/// Likewise, but one group for each PMU, by its type, however large that is.
std::map<std::uint32_t, Group> whole_groups_of(std::span<const Counter> counters);

/// Opens the members in order. If the kernel refuses one, the result is shorter than `group` and `errno` says why.
std::vector<Descriptor> open_group(const Group& group, pid_t pid, int cpu);

/// The kernel's reply to a read of a group's leader.
struct GroupReading {
    static constexpr std::size_t most_members = 32;
    std::uint64_t members;
    std::uint64_t enabled_ns;
    std::uint64_t running_ns;
    std::array<std::uint64_t, most_members> counts;
};

/// False if the kernel has no totals for the group.
bool read_group(int leader, GroupReading& reading) noexcept;

/// What `group` counts while this thread does `work`; nothing if it does not open, or is pinned and cannot run.
std::optional<GroupReading> try_group(const Group& group, void (*work)() = nullptr);

}  // namespace countersign::perf
