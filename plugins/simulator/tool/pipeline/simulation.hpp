#pragma once

// The model of this process, and its analyses. One thread at a time uses each of its two stages: see pipeline.hpp.

#include "analysis.hpp"

namespace countersign::sim {

struct ThreadModel {
    explicit ThreadModel(const ModelConfig& config);
    ThreadModel(const ThreadModel&) = delete;
    ThreadModel& operator=(const ThreadModel&) = delete;
    ~ThreadModel();

    PrivateCaches caches;
    std::optional<Timer> timer;
    Counts counts{};
};

struct Batch {
    ThreadModel* thread;
    Trace trace;
    std::span<const Change> changes;

    void run_first_level(FirstLevelResult& result) const { thread->caches.l1.run(trace, result); }
    /// Adds the counts to the thread's, the process's and the run's, and calls each analysis.
    void run_rest(FirstLevelResult& first) const;
};

void start_simulation(std::span<const StartAnalysis> starts);
Sites trace_sites();
/// Only if time is predicted.
Blocks& timed_blocks();
/// Only while the model is idle.
const List<Analysis*>& analyses();
const Counts& process_counts();

}  // namespace countersign::sim
