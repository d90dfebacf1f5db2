#pragma once

#include <countersign/plan.hpp>
#include "files.hpp"

#include <linux/perf_event.h>

#include <cerrno>
#include <set>
#include <vector>

// What the kernel says of this machine's PMUs, and single events on them.

namespace countersign {

/// The PMU of one kind of core.
struct CorePmu {
    std::string name;
    /// For `perf_event_attr::type`.
    std::uint32_t type = 0;
    /// Never empty.
    std::vector<int> cpus;
};

/// Those that name their cores and have some online. A machine is hybrid if there are several; x86's only PMU names
/// no cores, so there are none.
[[nodiscard]] COUNTERSIGN_API const std::vector<CorePmu>& core_pmus();
[[nodiscard]] inline bool is_hybrid() { return core_pmus().size() > 1; }
/// Null if it is not among `core_pmus`.
[[nodiscard]] COUNTERSIGN_API const CorePmu* core_pmu_named(std::string_view name);
/// The first line of one of a PMU's files, such as "cpu/events/cache-misses".
[[nodiscard]] COUNTERSIGN_API std::optional<std::string> pmu_file(const std::string& path);
[[nodiscard]] COUNTERSIGN_API std::vector<int> online_cpus();

/// An event of user code that reads as a `Tally` does: its count, time enabled and time running.
[[nodiscard]] COUNTERSIGN_API perf_event_attr user_event(std::uint32_t type, std::uint64_t config);
/// An empty descriptor, with `errno` set, if the kernel refuses. The descriptor closes on `exec`.
COUNTERSIGN_API Descriptor open_event(const perf_event_attr& attributes, pid_t pid, int cpu, int leader = -1);
/// The descriptors of all events in this process, those that a library opened among them.
[[nodiscard]] COUNTERSIGN_API std::set<int> open_perf_events();
/// Reads an event with the format of `user_event`. Nothing if it is not open, or is pinned and has lost the PMU.
[[nodiscard]] COUNTERSIGN_API std::optional<Tally> tally_of(const Descriptor& event);

[[gnu::cold, gnu::noinline]] inline ssize_t retry_read(int leader, void* reply, std::size_t bytes) noexcept {
    for (int attempt = 0; attempt < 10000 && (errno == ECHILD || errno == EINTR); ++attempt) {
        ::usleep(100);
        if (const ssize_t got = ::read(leader, reply, bytes); got >= 0) return got;
    }
    return -1;
}

/// `read`, repeated while a thread that is being born or is dying holds only part of its inherited group (ECHILD).
[[gnu::always_inline]] inline ssize_t read_leader(int leader, void* reply, std::size_t bytes) noexcept {
    const ssize_t got = ::read(leader, reply, bytes);
    return got >= 0 ? got : retry_read(leader, reply, bytes);
}

}  // namespace countersign
