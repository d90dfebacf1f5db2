#include "exec_witness.hpp"

#include "measure/regions/command_search.hpp"
#include "support/pmus.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace countersign {
namespace {

using namespace std::chrono_literals;

/// Fewer than a dynamically linked program takes to start.
constexpr std::uint64_t least_unseen_faults = 40;
/// The kernel divides CPU time into user and system time by sampling, as seldom as every 10 ms.
constexpr auto user_time_error = 20ms;

Descriptor open_page_faults(pid_t child, bool waits_for_exec) {
    perf_event_attr attributes = user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
    attributes.inherit = 1;
    attributes.disabled = attributes.enable_on_exec = waits_for_exec;
    return open_event(attributes, child, -1);
}

/// No program can run without a page fault.
bool never_faulted(const Descriptor& from_exec) {
    const std::optional<Tally> seen = tally_of(from_exec);
    return seen && seen->enabled_ns > 0 && seen->count == 0;
}

Obstacle uncounted(const std::string& finding) {
    return {"the kernel does not count set-user-ID, set-group-ID or unreadable programs, and " + finding,
            "measure a plain copy of it, or put `sudo` before countersign and not after it"};
}

bool detaches_counters(const std::string& program) {
    struct stat status{};
    if (::stat(program.c_str(), &status) != 0) return false;
    return ((status.st_mode & S_ISUID) != 0 && status.st_uid != ::getuid()) ||
           ((status.st_mode & S_ISGID) != 0 && status.st_gid != ::getgid()) ||
           ::faccessat(AT_FDCWD, program.c_str(), R_OK, AT_EACCESS) != 0;
}

bool misses_a_program(const Tally& seen, const Usage& usage, const Launch& launch) {
    if (usage.page_faults < seen.count + least_unseen_faults) return false;
    const std::chrono::nanoseconds seen_time{seen.enabled_ns};
    if (usage.user > seen_time + seen_time / 20 + user_time_error) return true;
    // Counters also miss the faults that system calls take, and the system time that frees a process's memory. A large
    // process that forks often has much of both, so this much needs a suspect.
    return usage.user + usage.system > 2 * seen_time && names_program(launch, detaches_counters);
}

}  // namespace

ExecWitness::ExecWitness(pid_t child, Launch launch)
    : launch_{std::move(launch)},
      is_suspect_{detaches_counters(launch_.executable)},
      from_now_{open_page_faults(child, false)},
      from_exec_{open_page_faults(child, true)} {}

std::optional<Obstacle> ExecWitness::objection(const Usage& usage) const {
    if (never_faulted(from_exec_)) return uncounted("this is one");
    if (const std::optional<Tally> seen = tally_of(from_now_); seen && misses_a_program(*seen, usage, launch_))
        return uncounted("the command seems to have run one");
    return std::nullopt;
}

std::optional<Obstacle> ExecWitness::objection_so_far() const {
    // Any other program may only be slow to start.
    return is_suspect_ && never_faulted(from_exec_) ? std::optional{uncounted("this is one")} : std::nullopt;
}

}  // namespace countersign
