#pragma once

#include <countersign/backend.hpp>

namespace countersign::perf {

/// See `CounterBackend::silent_among`. On a hybrid CPU this thread visits each type of core that it may run on.
std::vector<std::size_t> silent_counters(std::span<const Counter> counters);

/// Whether the PMU fails to count even instructions, as in some virtual machines.
bool pmu_reads_zero();

}  // namespace countersign::perf
