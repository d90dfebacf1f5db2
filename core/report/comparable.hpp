#pragma once

#include <countersign/run.hpp>

#include <optional>

namespace countersign {

/// What differs between the machines of two runs such that their counts cannot be compared or added; else nothing.
[[nodiscard]] std::optional<Obstacle> unlike_machines(const Run& left, const Run& right);
/// The same for two totals of one event.
[[nodiscard]] std::optional<Obstacle> unlike_readings(const Reading& left, const Reading& right);

}  // namespace countersign
