#pragma once

#include "events.hpp"

#include <set>

// The core types of a hybrid CPU, as saved counts name them: "cpu_atom/cycles/".
namespace countersign {

[[nodiscard]] bool is_core_type(std::string_view pmu);
/// The core types that the totals among `counts` name.
[[nodiscard]] std::set<std::string> core_types_in(std::span<const SavedCount> counts);
/// Empty unless `cpu` is hybrid.
[[nodiscard]] std::set<std::string> core_types_of(const CpuDescription& cpu);

/// `cpu` with each of `types`, so that no total leaves one out. One that it lacks gets the events of its last, which
/// is its smallest: VTune tells low-power cores from other small ones even where they share a PMU.
[[nodiscard]] CpuDescription with_core_types(CpuDescription cpu, const std::vector<std::string>& types);

}  // namespace countersign
