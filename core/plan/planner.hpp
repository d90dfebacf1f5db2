#pragma once

#include <countersign/run.hpp>
#include "config/resolved_selection.hpp"
#include "liveness.hpp"
#include "packing.hpp"

// From a selection to groups and passes. `CounterFinder` asks the CPU file and the backend which counters each event
// needs. The planner merges those that are equal, and packing.hpp fits them to the PMU, keeping a metric's events
// together. Each counter is then tried on known work (liveness.hpp), and if one stays silent the plan is made again.

namespace countersign {

/// One counter's part in an event, and what it asks of the PMU.
struct CounterUse {
    Counter counter;
    Demand demand;
    /// 0 for a group's leader that the event only needs beside it.
    std::int32_t sign = 1;
    /// The kernel counts it without the PMU.
    bool software = false;
    /// Known work can show whether it counts.
    bool can_be_tried = false;
};

/// How one backend would count an event, or why it cannot.
struct EventCounters {
    std::vector<CounterUse> uses;
    std::string meaning;
    std::optional<Obstacle> obstacle;
    /// These are as in `UncountableEvent` and `PlannedEvent`.
    UncountableEvent::Kind kind = UncountableEvent::Kind::other;
    bool unproven = false;
};

/// Finds the counters behind events for one backend, and what its PMUs can hold.
class CounterFinder {
public:
    CounterFinder(const ResolvedSelection& selected, ConfigFiles& configs, const ScheduleRequest& request,
                  const CounterBackend& backend, const Liveness& liveness);

    /// Throws Error if nothing knows an event that must be known.
    [[nodiscard]] EventCounters counters_for(const WantedEvent& event);
    [[nodiscard]] std::vector<Budget> budgets();
    /// What limits the counts of the events found so far.
    [[nodiscard]] const std::vector<std::string>& caveats() const { return caveats_; }

private:
    /// The CPU file, with the core types that this machine has.
    const CpuDescription& cpu();
    /// The machine is not hybrid, whatever its CPU file allows for.
    [[nodiscard]] bool has_one_pmu();
    EventCounters untried_counters_for(const WantedEvent& event);
    [[nodiscard]] bool is_dead(const WantedEvent& event, const std::vector<CounterUse>& uses);
    EventCounters by_name(const WantedEvent& event, const EventSpelling& spelling);
    EventCounters by_encoding(const WantedEvent& event, const Resolution& resolution);
    [[nodiscard]] CounterUse use_of(const NativeTerm& term);
    void add_caveats(const WantedEvent& event, const Resolution& resolution);

    const ResolvedSelection& selected_;
    ConfigFiles& configs_;
    const ScheduleRequest& request_;
    const CounterBackend& backend_;
    const Liveness& liveness_;
    Traits traits_;
    std::optional<CpuDescription> narrowed_cpu_;
    std::vector<std::string> caveats_;
    std::set<std::string> caveats_given_;
};

/// Resolves `selected` for a backend, divides the counters into groups and passes, and tries them.
[[nodiscard]] Schedule plan_schedule(const ResolvedSelection& selected, ConfigFiles& configs,
                                     const ScheduleRequest& request, const CounterBackend& backend);

/// Replaces the readings of each event's terms, from all passes, by their sum.
COUNTERSIGN_API void add_up_split_events(Run& run, std::span<const SplitEvent> events);

}  // namespace countersign
