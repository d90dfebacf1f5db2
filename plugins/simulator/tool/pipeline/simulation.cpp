#include "simulation.hpp"

#include "tool/system/system.hpp"

namespace countersign::sim {
namespace {

constinit Hierarchy* hierarchy = nullptr;
constinit Timer::Shared* shared_timing = nullptr;
constinit Charges* charges = nullptr;
constinit List<Analysis*>* started_analyses = nullptr;
constinit Sites wanted_sites = Sites::none;
alignas(64) constinit Counts counts_of_process{};
constinit U32 threads_so_far = 0;
constinit std::array<U32, Sharer::places> threads_by_place{};

}  // namespace

ThreadModel::ThreadModel(const ModelConfig& config) : caches{config} {
    if (config.predict_time) timer.emplace(config, *shared_timing);
    U32* const emptiest = std::ranges::min_element(threads_by_place);
    ++*emptiest;
    caches.sharer = {.number = ++threads_so_far, .place = static_cast<U32>(emptiest - threads_by_place.data())};
}

ThreadModel::~ThreadModel() { --threads_by_place[caches.sharer.place]; }

void start_simulation(std::span<const StartAnalysis> starts) {
    hierarchy = create<Hierarchy>(exchange().model);
    if (exchange().model.predict_time) shared_timing = create<Timer::Shared>(exchange().model);
    charges = create<Charges>();
    started_analyses = create<List<Analysis*>>();
    for (const StartAnalysis start : starts)
        if (Analysis* analysis = start()) started_analyses->push(analysis);
    if (exchange().model.find_strides) wanted_sites = Sites::of_data;
    for (const Analysis* analysis : analyses()) wanted_sites = std::max(wanted_sites, analysis->needed_sites());
}

Sites trace_sites() { return wanted_sites; }

Blocks& timed_blocks() { return shared_timing->blocks; }

const List<Analysis*>& analyses() { return *started_analyses; }

void Batch::run_rest(FirstLevelResult& first) const {
    Counts counts = hierarchy->run(thread->caches, trace, first);
    if (thread->timer) thread->timer->run(trace, *hierarchy, counts, *charges);
    for (Counter counter = 0; counter < counter_count; ++counter) {
        if (counts[counter] == 0) continue;
        thread->counts[counter] += counts[counter];
        counts_of_process[counter] += counts[counter];
        add_shared(exchange().totals[counter], counts[counter]);
    }
    for (Analysis* analysis : analyses()) analysis->take(trace, *hierarchy, *charges, changes);
}

const Counts& process_counts() { return counts_of_process; }

}  // namespace countersign::sim
