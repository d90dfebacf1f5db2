#include "simulation.hpp"

#include "tool/attribute/attribution.hpp"
#include "tool/system.hpp"

namespace countersign::sim {
namespace {

constinit FirstStage* first_stage = nullptr;
constinit Hierarchy* hierarchy = nullptr;
alignas(64) constinit Counts counts_of_process{};

}  // namespace

void start_simulation() {
    first_stage = create<FirstStage>();
    hierarchy = create<Hierarchy>(exchange().model);
    if (exchange().attributed != 0) start_attribution(*hierarchy);
}

void simulate_first_level(ThreadModel& thread, Trace trace, FirstLevelResult& result) {
    first_stage->run(thread.caches, trace, result);
}

void simulate_rest(ThreadModel& thread, Trace trace, FirstLevelResult& first, std::span<const ObjectChange> changes) {
    const Counts counts = hierarchy->run(thread.caches, trace, first);
    Exchange& shared = exchange();
    for (Counter counter = 0; counter < counter_count; ++counter) {
        if (counts[counter] == 0) continue;
        thread.counts[counter] += counts[counter];
        counts_of_process[counter] += counts[counter];
        add_shared(shared.totals[counter], counts[counter]);
    }
    if (shared.attributed != 0) attribute(*hierarchy, trace, changes);
}

const Counts& process_counts() { return counts_of_process; }

}  // namespace countersign::sim
