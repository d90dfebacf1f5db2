#include "events.hpp"

namespace countersign::sim {
namespace {

constexpr CounterMask all_misses(Level level) {
    return bit_of(miss_counter(level, MissCount::load)) | bit_of(miss_counter(level, MissCount::store)) |
           bit_of(miss_counter(level, MissCount::fetch));
}

constexpr auto single_events = std::to_array<std::pair<std::string_view, CounterMask>>({
    {"instructions", bit_of(instructions_counter)},
    {"branches", bit_of(branches_counter)},
    {"loads", bit_of(loads_counter)},
    {"stores", bit_of(stores_counter)},
    {"dtlb.load_misses", bit_of(dtlb_load_misses_counter)},
    {"l1i.misses", bit_of(miss_counter(Level::l1, MissCount::fetch))},
    {"l1d.sharing_misses", bit_of(sharing_counter)},
    {"l1d.false_sharing_misses", bit_of(false_sharing_counter)},
    {"l2.sharing_misses", bit_of(sharing_counter)},
    {"llc.references", all_misses(Level::l2)},
    {"llc.misses", all_misses(Level::llc)},
    {"model.l2_cycles", bit_of(wait_counter(Level::l1))},
    {"model.llc_cycles", bit_of(wait_counter(Level::l2))},
    {"model.memory_cycles", bit_of(wait_counter(Level::llc))},
    {"model.variance", bit_of(variance_counter)},
    {"model.core_cycles", bit_of(time_counter(Spent::core))},
    {"model.branch_cycles", bit_of(time_counter(Spent::branch))},
    {"model.chain_cycles", bit_of(time_counter(Spent::chain))},
    {"model.overlap_cycles", bit_of(time_counter(Spent::overlap))},
    {"model.bandwidth_cycles", bit_of(time_counter(Spent::bandwidth))},
    {"model.conflict_cycles", bit_of(time_counter(Spent::conflict))},
    {"model.prefetch_cycles", bit_of(time_counter(Spent::prefetch))},
    {"model.tlb_cycles", bit_of(time_counter(Spent::tlb))},
    {"model.code_cycles", bit_of(time_counter(Spent::code))},
    {"model.sharing_cycles", bit_of(time_counter(Spent::sharing))},
});

constexpr std::array<std::pair<std::string_view, Level>, 3> level_prefixes{
    {{"l1d.", Level::l1}, {"l2.", Level::l2}, {"llc.", Level::llc}}};

constexpr std::array<std::pair<std::string_view, MissCount>, 6> events_of_each_level{{
    {"load_misses", MissCount::load},
    {"store_misses", MissCount::store},
    {"cold_misses", MissCount::cold},
    {"capacity_misses", MissCount::capacity},
    {"conflict_misses", MissCount::conflict},
    {"strided_misses", MissCount::strided},
}};

}  // namespace

CounterMask counters_of(std::string_view event) {
    for (const auto& [name, counters] : single_events)
        if (event == name) return counters;
    for (const auto& [prefix, level] : level_prefixes)
        for (const auto& [name, what] : events_of_each_level)
            if (event.starts_with(prefix) && event.substr(prefix.size()) == name)
                return bit_of(miss_counter(level, what));
    return 0;
}

std::vector<CounterMask> counters_of(const Plan& plan) {
    std::vector<CounterMask> masks;
    for (const countersign::Counter& counter : plan.counters) {
        if (const std::optional<Obstacle> obstacle = why_not_simulated(counter))
            throw Error{counter.name + ": " + obstacle->text()};
        masks.push_back(counters_of(counter.name));
    }
    return masks;
}

std::optional<Obstacle> why_not_simulated(const countersign::Counter& counter) {
    const std::string use_hardware = "use -b perf_event on a machine with a PMU";
    const std::string& name = counter.name;
    if (name == "cycles")
        return Obstacle{"the simulator only predicts time", "ask for model_cycles, or " + use_hardware};
    if (name == "branch_misses")
        return Obstacle{"the simulator predicts only the branches that it times", use_hardware};
    if (name == "elapsed" || name == "task_clock" || name == "page_faults" || name == "context_switches")
        return Obstacle{"under the simulator it would measure the simulator",
                        "use -b perf_event, which needs no PMU for it"};
    if (counter.encoding || counters_of(name) == 0)
        return Obstacle{"the simulator has only the portable cache events", use_hardware};
    if (counter.privilege != Privilege::user)
        return Obstacle{"the simulator does not see the kernel", "leave out --kernel, or " + use_hardware};
    return std::nullopt;
}

}  // namespace countersign::sim
