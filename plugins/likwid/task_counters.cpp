#include "task_counters.hpp"

#include "perfmon.hpp"
#include "support/pmus.hpp"
#include "support/text.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include <cstring>
#include <map>
#include <mutex>
#include <set>

namespace countersign::likwid {
namespace {

Descriptor opened_or_refused(Descriptor descriptor) {
    if (descriptor) return descriptor;
    throw Error{std::string{"cannot follow LIKWID's events: "} + std::strerror(errno),
                errno == EMFILE ? "raise `ulimit -n`" : "use -b perf_event"};
}

/// Has LIKWID open `set`, and gives a copy of each descriptor under its number.
///
/// LIKWID adds events of its own and passes over those that fail, so the order does not tell which is which. For one
/// sample, each descriptor is made to read as its number plus 1. That is then an event's increase, or 0 if it has none.
std::map<int, Descriptor> open_and_number(const EventSet& set, std::size_t cpus) {
    const std::set<int> earlier = open_perf_events();
    set.start();
    std::map<int, Descriptor> copies;
    for (const int number : open_perf_events())
        if (!earlier.contains(number))
            copies[number] = opened_or_refused(Descriptor{::fcntl(number, F_DUPFD_CLOEXEC, 0)});
    for (const auto& [number, copy] : copies)
        ::dup3(opened_or_refused(Descriptor{::eventfd(number + 1, EFD_NONBLOCK | EFD_CLOEXEC)}).get(), number,
               O_CLOEXEC);
    for (std::size_t cpu = 0; cpu < cpus; ++cpu) std::ignore = set.sample(static_cast<int>(cpu));
    for (const auto& [number, copy] : copies) ::dup3(copy.get(), number, O_CLOEXEC);
    return copies;
}

/// An event that counts nothing and reads as its running time, or with a `leader`, as that group's.
Descriptor open_timer(pid_t task, int cpu, int leader = -1) {
    perf_event_attr timer = user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    timer.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_GROUP;
    timer.inherit = 1;
    return opened_or_refused(open_event(timer, task, cpu, leader));
}

struct GroupReading {
    std::uint64_t members = 0;
    std::uint64_t running_ns = 0;
    std::uint64_t leader_count = 0;
    std::uint64_t companion_count = 0;
};

bool read_group(const Descriptor& timer, GroupReading& reading) {
    return read_leader(timer.get(), &reading, sizeof reading) > 0;
}

}  // namespace

TaskCounters::TaskCounters(std::span<const std::string> events, std::span<const int> cpus, pid_t task)
    : RunningCounters{events.size(), cpus.size()}, cpus_(cpus.size()) {
    static std::mutex likwid_in_use;
    const std::scoped_lock lock{likwid_in_use};
    if (const std::string wanted = std::to_string(task); environment_variable(task_variable) != wanted)
        ::setenv(task_variable, wanted.c_str(), 1);
    open_perfmon(cpus);
    try {
        const EventSet set{events};
        places_ = set.places();
        std::map<int, Descriptor> opened = open_and_number(set, cpus.size());
        for (int cpu = 0; cpu < std::ssize(cpus); ++cpu) {
            for (std::size_t event = 0; event < events.size(); ++event) {
                if (places_[event] < std::ssize(cpus_[cpu].events)) continue;
                Descriptor& counter = opened[static_cast<int>(set.increase(event, cpu)) - 1];
                if (!counter) throw Error{kernel_refuses(events[event])};
                Descriptor companion = open_timer(task, cpus[cpu], counter.get());
                cpus_[cpu].events.push_back({std::move(counter), std::move(companion)});
            }
        }
    } catch (...) {
        close_perfmon();
        throw;
    }
    // This stops all that LIKWID opened, and frees the counters of the events that it added.
    close_perfmon();
    for (std::size_t cpu = 0; cpu < cpus.size(); ++cpu) {
        for (const Event& event : cpus_[cpu].events) ::ioctl(event.counter.get(), PERF_EVENT_IOC_ENABLE, 0);
        cpus_[cpu].clock = open_timer(task, cpus[cpu]);
    }
}

bool TaskCounters::sample(int cpu_index) noexcept {
    Cpu& cpu = cpus_[cpu_index];
    GroupReading reading;
    if (!read_group(cpu.clock, reading)) return false;
    // This lies between the events' reads, so an event that was never switched out has run for at least as long.
    const std::uint64_t due_ns = reading.running_ns - cpu.clock_ns;
    // Before Linux 6.2, software and hardware events start and stop at slightly different moments of a task switch.
    const std::uint64_t skew_ns = due_ns / 200;
    for (std::size_t event = 0; event < places_.size(); ++event) {
        if (!read_group(cpu.events[places_[event]].companion, reading)) return false;
        Tally& tally = totals(cpu_index)[event].tally;
        const std::uint64_t ran_ns = reading.running_ns - tally.running_ns;
        tally = {.count = reading.leader_count,
                 .enabled_ns = tally.enabled_ns + (ran_ns + skew_ns < due_ns ? due_ns : ran_ns),
                 .running_ns = reading.running_ns};
    }
    if (!read_group(cpu.clock, reading)) return false;
    cpu.clock_ns = reading.running_ns;
    return true;
}

}  // namespace countersign::likwid
