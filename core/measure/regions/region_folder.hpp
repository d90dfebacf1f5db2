#pragma once

#include "region_reader.hpp"

#include <countersign/backend.hpp>
#include <countersign/plugin.hpp>
#include <countersign/run.hpp>

#include <string>

namespace countersign {

/// Before the fork: puts the plan in `launch.scratch` and names that folder in `launch.environment`, so that markers
/// and `Counters` in the program find it. `request_cpu` and `config_folders` are for a `Counters` object's own events.
void prepare_regions(Launch& launch, const Plan& plan, const CounterBackend& backend, const Plugins& plugins,
                     const std::string& request_cpu, const std::vector<std::string>& config_folders);

/// After reaping: what the program's processes have left in `scratch`.
[[nodiscard]] RegionReport read_regions(const std::string& scratch, const Plan& plan);

/// Adds each region's calls, readings (totals, then threads) and caveats to `run`. It fills in the
/// slice, event, value and overhead of the plan's events; the caller describes them and adds the uncountable ones.
void collect_regions(Run& run, const RegionReport& report, const Plan& plan, const CounterBackend& backend);

}  // namespace countersign
