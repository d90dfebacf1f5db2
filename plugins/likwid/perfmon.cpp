#include "perfmon.hpp"

#include "support/default_backends.hpp"
#include "support/text.hpp"

#include <fcntl.h>
#include <likwid.h>
#include <linux/capability.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cmath>
#include <csignal>

namespace countersign::likwid {
namespace {

/// LIKWID tries `rdpmc` in forked children that leave through `exit`, which would repeat the program's buffered output
/// and exit handlers. `exit` first destroys the thread's newest thread_local object, so that is where they are stopped.
struct ProbeGuard {
    pid_t opener = 0;
    ~ProbeGuard() {
        // Their own status is lost. Failure is the safe answer, and the true one under the kernel's default setting.
        if (opener != 0 && opener != ::getpid()) ::_exit(1);
    }
};

/// The kernel stops a counter by clearing one bit of its select register, and LIKWID takes the rest for "in use".
void clear_stopped_counters(const Descriptor& registers) {
    constexpr std::uint64_t enabled = 1U << 22U;
    constexpr std::uint64_t cleared = 0;
    const auto clear = [&](off_t select) {
        std::uint64_t value = 0;
        if (::pread(registers.get(), &value, sizeof value, select) > 0 && value != 0 && (value & enabled) == 0)
            std::ignore = ::pwrite(registers.get(), &cleared, sizeof cleared, select);
    };
    // Intel's selects, then AMD's. One that the CPU lacks cannot be read.
    for (off_t counter = 0; counter < 8; ++counter) clear(0x186 + counter);
    for (off_t counter = 0; counter < 6; ++counter) clear(0xc0010200 + 2 * counter);
}

/// Whether the access daemon gains rights when it starts: as another user or group, or as a capability.
bool is_privileged(const char* daemon) {
    struct stat file{};
    if (daemon == nullptr || ::stat(daemon, &file) != 0) return false;
    if ((file.st_mode & (S_ISUID | S_ISGID)) != 0) return true;
    vfs_ns_cap_data capabilities{};
    return ::getxattr(daemon, "security.capability", &capabilities, sizeof capabilities) > 0 &&
           (le32toh(capabilities.data[0].permitted) & CAP_TO_MASK(CAP_SYS_RAWIO)) != 0;
}

void choose_access_mode(int cpu) {
    if (uses_perf_event()) return;
    const int error = open_registers(cpu) ? 0 : errno;
    if (error == 0) return HPMmode(ACCESSMODE_DIRECT);
    if (error == EMFILE) throw Error{"LIKWID has run out of descriptors", "raise `ulimit -n`"};
    if (error != EACCES && error != EPERM)
        throw Error{or_simulate("LIKWID needs /dev/cpu/N/msr, which this machine lacks",
                                "run `modprobe msr` as root on a machine with a PMU")};
    const Likwid_Configuration* configuration = get_configuration();
    if (configuration == nullptr || !is_privileged(configuration->daemonPath))
        throw Error{"LIKWID may not open /dev/cpu/N/msr",
                    "run as root, make likwid-accessD setuid root or give it CAP_SYS_RAWIO, or use -b perf_event"};
    HPMmode(ACCESSMODE_DAEMON);
}

}  // namespace

bool uses_perf_event() {
    static const bool uses = [] {
        init_configuration();
        // There is none if LIKWID wants its daemon and cannot find it.
        const Likwid_Configuration* configuration = get_configuration();
        return configuration != nullptr && configuration->daemonMode == ACCESSMODE_PERF;
    }();
    return uses;
}

Obstacle kernel_refuses(const std::string& what) {
    return {"LIKWID could not open " + what + " through perf_event",
            "check that kernel.perf_event_paranoid is at most 2, or 1 for --kernel; -b perf_event gives the kernel's "
            "reason"};
}

Descriptor open_registers(int cpu) {
    for (const char* name : {"/msr_safe", "/msr"})
        if (Descriptor device{::open(("/dev/cpu/" + std::to_string(cpu) + name).c_str(), O_RDWR | O_CLOEXEC)})
            return device;
    return {};
}

std::vector<Descriptor> claim_cpus(std::span<const int> cpus) {
    if (uses_perf_event()) return {};
    std::vector<Descriptor> claims;
    for (const int cpu : cpus)
        if (::flock(claims.emplace_back(open_registers(cpu)).get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
            throw Error{"another run has LIKWID's counters on CPU " + std::to_string(cpu),
                        "wait for it, give each run its own CPUs with `taskset`, or use -b perf_event"};
    for (const Descriptor& registers : claims) clear_stopped_counters(registers);
    return claims;
}

void calibrate_clock() { timer_init(); }

void open_perfmon(std::span<const int> cpus) {
    choose_access_mode(cpus.front());
    // Done first, this leaves other threads less time to change things around the forks.
    calibrate_clock();
    thread_local ProbeGuard guard;
    guard.opener = ::getpid();
    // A probe that SIGSEGV kills, as it does while blocked, is taken for one that worked; every read would then crash.
    sigset_t fault;
    sigset_t mask;
    ::sigemptyset(&fault);
    ::sigaddset(&fault, SIGSEGV);
    ::pthread_sigmask(SIG_UNBLOCK, &fault, &mask);
    const int status = perfmon_init(static_cast<int>(cpus.size()), cpus.data());
    ::pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    guard.opener = 0;
    if (status != 0)
        throw Error{"LIKWID cannot reach this CPU's counters (code " + std::to_string(status) + ")",
                    "check `ulimit -n` and what `likwid-perfctr -i` says, or use -b perf_event"};
}

void close_perfmon() { perfmon_finalize(); }

EventSet::EventSet(std::span<const std::string> events) : events_{events.begin(), events.end()} {
    std::vector<std::string> distinct;
    for (const std::string& event : events) {
        places_.push_back(static_cast<int>(std::ranges::find(distinct, event) - distinct.begin()));
        if (places_.back() == std::ssize(distinct)) distinct.push_back(event);
    }
    group_ = perfmon_addEventSet(joined(distinct, ",").c_str());
    // An event that it cannot place stays in the set, as NaN.
    for (std::size_t i = 0; i < events.size(); ++i)
        if (group_ < 0 || std::isnan(perfmon_getResult(group_, places_[i], 0)))
            throw Error{"LIKWID cannot program " + events[i] + ", perhaps because that counter is in use",
                        "set LIKWID_FORCE=1 to overwrite it, or stop other users of the PMU and the NMI watchdog"};
}

void EventSet::start() const {
    if (perfmon_setupCounters(group_) == 0 && perfmon_startCounters() == 0) return;
    if (uses_perf_event()) throw Error{kernel_refuses("its events")};
    throw Error{"LIKWID cannot write to the counters' registers",
                "turn off kernel lockdown (Secure Boot), or use -b perf_event"};
}

bool EventSet::sample(int cpu_index) const noexcept { return perfmon_readGroupThreadCounters(group_, cpu_index) == 0; }

double EventSet::increase(std::size_t event, int cpu_index) const noexcept {
    return perfmon_getLastResult(group_, places_[event], cpu_index);
}

}  // namespace countersign::likwid
