#include "visited_cpus.hpp"

#include "support/pmus.hpp"

#include <algorithm>
#include <numeric>

namespace countersign::likwid {

VisitedCpus::VisitedCpus(pid_t program) {
    perf_event_attr clock = user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
    clock.inherit = 1;
    for (int cpu = 0; cpu < ::sysconf(_SC_NPROCESSORS_CONF); ++cpu)
        clocks_.push_back({open_event(clock, program, cpu)});
}

void VisitedCpus::sample(bool keep) {
    for (Clock& clock : clocks_) {
        const std::optional<Tally> now = tally_of(clock.event);
        if (!now) continue;
        if (keep) clock.kept_ns += now->count - clock.last_ns;
        clock.last_ns = now->count;
    }
}

std::vector<int> VisitedCpus::list(const std::vector<int>& counted) const {
    std::vector<int> cpus(clocks_.size());
    std::iota(cpus.begin(), cpus.end(), 0);
    std::ranges::sort(cpus, {}, [&](int cpu) { return clocks_[cpu].kept_ns; });
    // Together, those left out hold at most this part of the program's time.
    constexpr std::uint64_t negligible_part = 200;
    std::uint64_t total_ns = 0;
    for (const Clock& clock : clocks_) total_ns += clock.kept_ns;

    std::vector<int> visited;
    std::uint64_t so_far_ns = 0;
    for (const int cpu : cpus) {
        so_far_ns += clocks_[cpu].kept_ns;
        if (clocks_[cpu].event ? so_far_ns > total_ns / negligible_part : std::ranges::count(counted, cpu) != 0)
            visited.push_back(cpu);
    }
    std::ranges::sort(visited);
    return visited;
}

}  // namespace countersign::likwid
