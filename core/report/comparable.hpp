#pragma once

#include <countersign/run.hpp>

#include <optional>

namespace countersign {

/// What differs between the machines of two runs such that their counts cannot be compared or added; else nothing.
[[nodiscard]] std::optional<Obstacle> unlike_machines(const Run& left, const Run& right);
/// The same for the CPUs that their programs saw. Ranks of one job may differ in that.
[[nodiscard]] std::optional<Obstacle> unlike_cpus(const Run& left, const Run& right);
/// The same for two totals of one event.
[[nodiscard]] std::optional<Obstacle> unlike_readings(const Reading& left, const Reading& right);
/// Nothing if neither run has a timing model, or both have the same.
[[nodiscard]] std::optional<Obstacle> unlike_timing(const Run& old_run, const Run& new_run);

}  // namespace countersign
