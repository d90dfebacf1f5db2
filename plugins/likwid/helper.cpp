// Runs LIKWID where a crash or a hang harms nobody.
//   scope                  whether it counts a `task` or a `cpu`
//   silent EVENT...        the indexes of the events, each with its counter, that read 0 for work that must count
//   place NAME...          each name, followed by the core counters that take it
//   group NAME             the events of a performance group
//   misses                 the event behind the L3CACHE group's miss rate
//   encode EVENT           what it writes to the event-select register and the extra one
//   launch FOLDER FILE ARGUMENT...   see launcher.hpp

#include "launcher.hpp"
#include "register_counters.hpp"
#include "support/affinity.hpp"
#include "support/helper_process.hpp"
#include "support/lists.hpp"
#include "support/pmu_checks.hpp"
#include "support/text.hpp"
#include "task_counters.hpp"

#include <dlfcn.h>
#include <likwid.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdarg>

/// LIKWID sleeps for a second to calibrate a clock that we never read. In this program it sleeps for two milliseconds.
extern "C" COUNTERSIGN_API int nanosleep(const timespec* duration, timespec* remaining) {
    const timespec shortened{.tv_nsec = duration->tv_sec > 0 ? 1'000'000 : std::min(duration->tv_nsec, 1'000'000L)};
    return ::clock_nanosleep(CLOCK_MONOTONIC, 0, &shortened, remaining) == 0 ? 0 : -1;
}

/// The first event that this program has asked of the kernel. LIKWID's log would not show its extra register.
static std::optional<countersign::Encoding> first_perf_event;

extern "C" COUNTERSIGN_API long syscall(long number, ...) noexcept {
    static const auto next = reinterpret_cast<decltype(&syscall)>(::dlsym(RTLD_NEXT, "syscall"));
    std::va_list list;
    va_start(list, number);
    const void* first = va_arg(list, const void*);
    std::array<long, 5> rest{};
    for (long& argument : rest) argument = va_arg(list, long);
    va_end(list);
    if (number == SYS_perf_event_open && !first_perf_event) {
        const auto* event = static_cast<const perf_event_attr*>(first);
        first_perf_event = countersign::Encoding{.config = event->config, .config1 = event->config1};
    }
    return next(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
}

namespace countersign::likwid {
namespace {

using Words = std::vector<std::string>;

std::unique_ptr<RunningCounters> start_here(std::span<const std::string> events, int cpu) {
    if (uses_perf_event()) return std::make_unique<TaskCounters>(events, std::span{&cpu, 1}, 0);
    return std::make_unique<RegisterCounters>(EventSet{events}, std::span{&cpu, 1});
}

Words silent_among(std::span<const std::string> events, int cpu) {
    const std::unique_ptr<RunningCounters> counters = start_here(events, cpu);
    do_known_work();
    const bool readable = counters->sample(0);
    close_perfmon();
    if (!readable) throw Error{unreadable_counters()};
    Words silent;
    for (std::size_t i = 0; i < events.size(); ++i)
        if (const auto& [tally, gaps] = counters->totals(0)[i];
            tally.count == 0 && tally.running_ns >= tally.enabled_ns && gaps == 0)
            silent.push_back(std::to_string(i));
    return silent;
}

std::string counters_for(const std::string& name) {
    std::string counters = name;
    for (const auto& [kind, count] : {std::pair{"FIXC", 4}, std::pair{"PMC", 8}}) {
        for (int number = 0; number < count; ++number) {
            const std::string counter = kind + std::to_string(number);
            const int group = perfmon_addEventSet((name + ':' + counter).c_str());
            if (group >= 0 && !std::isnan(perfmon_getResult(group, 0, 0))) counters += ' ' + counter;
        }
    }
    return counters;
}

/// LIKWID finds a general counter's enable bit by taking the CPU's number of fixed counters from an index into its own
/// table. Where a hypervisor hides the last fixed counter, it starts each general counter's neighbour.
void require_all_fixed_counters() {
    if (uses_perf_event()) return;
    const std::string hidden = "FIXC" + std::to_string(get_cpuInfo()->perf_num_fixed_ctr);
    if (counters_for("TOPDOWN_SLOTS").ends_with(hidden))
        throw Error{"LIKWID would start the wrong counters, because this machine lacks its fixed counter " + hidden,
                    "use -b perf_event, or a LIKWID that is built for perf_event"};
}

Words place(std::span<const std::string> names) {
    // Nothing is programmed, and a counter that is busy now is still one that takes the event.
    ::setenv("LIKWID_FORCE", "1", 1);
    require_all_fixed_counters();
    return mapped(names, counters_for);
}

Words events_of_group(const std::string& name) {
    Words events;
    const int group = perfmon_addEventSet(name.c_str());
    for (int i = 0; group >= 0 && i < perfmon_getNumberOfEvents(group); ++i)
        events.push_back(std::string{perfmon_getEventName(group, i)} + ':' + perfmon_getCounterName(group, i));
    return events;
}

/// The library does not give out a group's formulas.
Words event_of_miss_rate() {
    const std::string file =
        std::string{get_configuration()->groupPath} + '/' + get_cpuInfo()->short_name + "/L3CACHE.txt";
    for (const std::string& line : split(read_file(file), '\n')) {
        if (!line.starts_with("L3 miss rate")) continue;
        const std::string counter = split(split(line, ' ').back(), '/').front();
        for (const std::string& event : events_of_group("L3CACHE"))
            if (split(event, ':').at(1) == counter) return {event};
    }
    return {};
}

/// Nor its encodings, but it logs each register that it writes.
Encoding encoding_in_log() {
    std::uint64_t select = 0;
    std::uint64_t extra = 0;
    for (const std::string& line : split(read_file("/proc/self/fd/1"), '\n'))
        if (line.find(" SETUP_PMC") != std::string::npos)
            (line.find(" SETUP_PMC ") == std::string::npos ? extra : select) =
                std::stoull(split(line, ' ').back(), nullptr, 16);
    return encoding_in_registers(select, extra);
}

Words encode(const std::string& event, int cpu) {
    perfmon_setVerbosity(DEBUGLEV_DETAIL);
    std::ignore = start_here({&event, 1}, cpu);
    close_perfmon();
    const Encoding encoding = uses_perf_event() ? first_perf_event.value() : encoding_in_log();
    return {std::to_string(encoding.config), std::to_string(encoding.config1)};
}

Words serve(const Words& arguments) {
    const std::string& mode = arguments.at(1);
    if (mode == "scope") return {std::string{name_of(uses_perf_event() ? Scope::task : Scope::cpu)}};
    const int cpu = ::sched_getcpu();
    confine_to({&cpu, 1});
    const std::vector<Descriptor> claims = claim_cpus({&cpu, 1});
    open_perfmon({&cpu, 1});
    if (mode == "silent") return silent_among(std::span{arguments}.subspan(2), cpu);
    if (mode == "place") return place(std::span{arguments}.subspan(2));
    if (mode == "group") return events_of_group(arguments.at(2));
    return mode == "misses" ? event_of_miss_rate() : encode(arguments.at(2), cpu);
}

}  // namespace
}  // namespace countersign::likwid

int main(int argc, char** argv) {
    if (argc > 4 && std::string_view{argv[1]} == "launch")
        return countersign::likwid::launch(argv[2], argv[3], argv + 4);
    countersign::serve_as_helper([&](auto& /*channel*/) { return countersign::likwid::serve({argv, argv + argc}); });
}
