#pragma once

// The model of this process, and its analyses. One thread at a time uses each of its two stages: see pipeline.hpp.

#include "analysis.hpp"

namespace countersign::sim {

struct ThreadModel {
    explicit ThreadModel(const ModelConfig& config) : caches{config} {}

    PrivateCaches caches;
    Counts counts{};
};

void start_simulation(std::span<const StartAnalysis> starts);
Sites trace_sites();
/// Only while the model is idle.
const List<Analysis*>& analyses();
void simulate_first_level(ThreadModel& thread, Trace trace, FirstLevelResult& result);
/// Adds the trace's counts to the thread's, the process's and the run's. `changes` are in the order of their positions.
void simulate_rest(ThreadModel& thread, Trace trace, FirstLevelResult& first, std::span<const ObjectChange> changes);
const Counts& process_counts();

}  // namespace countersign::sim
