#include "perf_core_types.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

namespace countersign::vtune {
namespace {

// perf rounds each share to a hundredth of a percent, and some versions of -x and -j cut it to a whole one.
constexpr double share_rounding = 0.0005;
constexpr double share_cut = 0.01;

/// One core type's counters over one stretch of time.
struct TypeCounts {
    std::vector<PerfCount*> counts;
    /// Those of the counter that ran longest, which comes nearest to the time spent on this type.
    double share = 0;
    std::optional<double> running_ns;
    bool ran = false;

    void add(PerfCount& count) {
        counts.push_back(&count);
        if (!count.value.value) return;
        if (!ran || std::tie(count.share, count.running_ns) > std::tie(share, running_ns)) {
            share = count.share;
            running_ns = count.running_ns;
        }
        ran = true;
    }
};

/// What was counted at the same time: in one interval, for one thread.
struct Stretch {
    std::map<std::string, TypeCounts> types;
    /// `task-clock` if the file has it, and otherwise `cpu-clock`.
    const PerfCount* clock = nullptr;
    Subject subject = Subject::unknown;

    template <class Part>
    [[nodiscard]] double sum(Part part) const {
        double total = 0;
        for (const auto& [pmu, type] : types) total += part(type);
        return total;
    }
    [[nodiscard]] double shares() const {
        return sum([](const TypeCounts& type) { return type.share; });
    }
    [[nodiscard]] double types_that_ran() const {
        return sum([](const TypeCounts& type) { return type.ran; });
    }
    [[nodiscard]] bool has_running_times() const {
        return sum([](const TypeCounts& type) { return type.ran && type.running_ns.value_or(0) == 0; }) == 0;
    }
};

/// The stretches in which several core types were counted, by the line on which their run starts.
std::map<std::size_t, std::vector<Stretch>> hybrid_runs_in(std::vector<PerfCount>& counts) {
    const auto is_typed = [](const PerfCount& count) {
        return count.is_supported && count.row->event.starts_with("cpu_") &&
               count.row->event.find('/') != std::string::npos;
    };
    if (std::ranges::none_of(counts, is_typed)) return {};
    std::map<std::tuple<std::size_t, std::size_t, std::string, std::string>, Stretch> stretches;
    for (PerfCount& count : counts) {
        const std::string& event = count.row->event;
        Stretch& stretch = stretches[{count.run_line, count.occurrence, count.row->interval, count.row->part}];
        stretch.subject = count.subject;
        if (is_typed(count)) stretch.types[event.substr(0, event.find('/'))].add(count);
        if (event.starts_with("task-clock") || (event.starts_with("cpu-clock") && stretch.clock == nullptr))
            stretch.clock = &count;
    }
    std::map<std::size_t, std::vector<Stretch>> runs;
    for (auto& [key, stretch] : stretches)
        if (stretch.types.size() > 1 && stretch.types_that_ran() > 0)
            runs[std::get<0>(key)].push_back(std::move(stretch));
    return runs;
}

/// On whole CPUs the core types' enabled times add up to the clock's, whereas for a task each may have all of it.
bool clock_shows_cpus(const Stretch& stretch) {
    const double clock_ns = stretch.clock->running_ns.value_or(0);
    // perf's default events have the clock that suits their subject.
    if (clock_ns == 0 || !stretch.has_running_times()) return stretch.clock->row->event.starts_with("cpu-clock");
    const double least_enabled_ns = stretch.sum(
        [](const TypeCounts& type) { return type.running_ns.value_or(0) / std::min(type.share + share_cut, 1.0); });
    const bool all_ran = stretch.types_that_ran() == static_cast<double>(stretch.types.size());
    // The counters start one after another, and a type that never ran does not show its enabled time.
    return least_enabled_ns < clock_ns * (all_ran ? 1.02 : 0.9);
}

bool looks_like_cpus(const Stretch& stretch) {
    if (stretch.clock != nullptr) return clock_shows_cpus(stretch);
    // A task that spent all its time on one type has none left for another.
    return stretch.shares() > 1 + share_rounding &&
           stretch.sum([](const TypeCounts& type) { return type.share == 1; }) > 0;
}

/// The part of perf's scaled counts that belongs to `type`.
double residency_of(const TypeCounts& type, const Stretch& stretch) {
    const double shares = stretch.shares();
    // With several threads the types' enabled times differ, so the shares may pass 100%. Each still undoes its scaling.
    if (shares > 1 - share_rounding) return type.share;
    // The rest was lost to multiplexing or to cut digits, which the running times still have.
    if (stretch.has_running_times()) {
        const auto running_ns = [](const TypeCounts& each) { return each.running_ns.value_or(0); };
        const double by_time = running_ns(type) / stretch.sum(running_ns);
        if (std::abs(by_time * shares - type.share) <= share_cut) return by_time;
    }
    return shares > 0 ? type.share / shares : type.ran / stretch.types_that_ran();
}

/// Whether the task can have spent all its time on the types that ran, with their counters taking turns.
bool is_all_accounted_for(const Stretch& stretch) {
    double turns = 0;
    for (const auto& [pmu, type] : stretch.types)
        for (const PerfCount* count : type.counts) turns += count->value.value ? count->share : 0;
    return turns > 1 - share_rounding;
}

void scale_back(Stretch& stretch) {
    const double covered = stretch.shares() > 1 - share_rounding ? 1 : stretch.shares();
    const bool accounted_for = is_all_accounted_for(stretch);
    for (auto& [pmu, type] : stretch.types) {
        const double residency = residency_of(type, stretch);
        for (PerfCount* count : type.counts) {
            if (count->value.value) {
                count->value.value = std::round(*count->value.value * residency);
                count->share = covered * (type.share > 0 ? count->share / type.share : 1);
            } else if (!type.ran && accounted_for) {
                count->value = Value::of(0, covered == 1 ? Quality::counted : Quality::scaled);
                count->share = covered;
            }
        }
    }
}

void note_assumption(Stretch& stretch, bool of_cpus) {
    for (auto& [pmu, type] : stretch.types)
        for (PerfCount* count : type.counts) {
            if (count->value.quality != Quality::scaled) continue;
            count->value.reason = of_cpus ? "the core types' counts are taken to cover whole CPUs, and are too high if "
                                            "perf counted a task"
                                          : "the core types' counts are taken to cover a task, and are too low if perf "
                                            "ran with -a or -C";
            count->value.remedy = "count task-clock too, which shows which it is";
        }
}

}  // namespace

void undo_core_type_scaling(std::vector<PerfCount>& counts) {
    for (auto& [line, stretches] : hybrid_runs_in(counts)) {
        const auto votes = static_cast<std::size_t>(std::ranges::count_if(stretches, looks_like_cpus));
        const bool seems_of_cpus = 2 * votes > stretches.size();
        for (Stretch& stretch : stretches) {
            const bool is_stated = stretch.subject != Subject::unknown;
            const bool of_cpus = is_stated ? stretch.subject == Subject::cpus : seems_of_cpus;
            if (!of_cpus) scale_back(stretch);
            if (!is_stated && stretch.clock == nullptr && stretch.types_that_ran() > 1)
                note_assumption(stretch, of_cpus);
        }
    }
}

}  // namespace countersign::vtune
