#include "trial.hpp"

#include "groups.hpp"
#include "support/affinity.hpp"
#include "support/pmu_checks.hpp"

#include <algorithm>

namespace countersign::perf {
namespace {

/// Keeps this thread on the cores of one PMU while it lives, if the machine is hybrid and it may run on any of them.
class Visit {
public:
    explicit Visit(std::uint32_t pmu_type) {
        const auto pmu = std::ranges::find(core_pmus(), pmu_type, &CorePmu::type);
        if (!is_hybrid() || pmu == core_pmus().end()) return;
        if (std::vector<int> home = allowed_cpus(); !home.empty() && confine_to(pmu->cpus)) home_ = std::move(home);
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() {
        if (!home_.empty()) confine_to(home_);
    }

private:
    /// Empty if the thread was not moved.
    std::vector<int> home_;
};

/// The members that ran throughout `work` and read 0.
Group silent_members(Group group, void (*work)()) {
    if (group.empty()) return {};
    // Otherwise the group might run for only the part of the work that does not cause its events.
    group.front().attributes.pinned = 1;
    const auto reading = group.size() <= GroupReading::most_members ? try_group(group, work) : std::nullopt;
    group.front().attributes.pinned = 0;

    Group silent;
    for (std::size_t i = 0; i < group.size(); ++i) {
        const bool is_silent = reading ? reading->running_ns > 0 && reading->counts.at(i) == 0
                                       : group.size() > 1 && !silent_members({group[i]}, work).empty();
        if (is_silent) silent.push_back(group[i]);
    }
    return silent;
}

}  // namespace

std::vector<std::size_t> silent_counters(std::span<const Counter> counters) {
    std::vector<std::size_t> silent;
    for (const auto& [pmu_type, group] : whole_groups_of(counters)) {
        const Visit visit{pmu_type};
        // The brief work is enough for the usual events, and keeps the start quick.
        for (const Member& member : silent_members(silent_members(group, do_brief_known_work), do_known_work))
            silent.push_back(member.counter);
    }
    return silent;
}

bool pmu_reads_zero() {
    static const bool reads_zero = !silent_counters(std::array{Counter{.name = "instructions"}}).empty();
    return reads_zero;
}

}  // namespace countersign::perf
