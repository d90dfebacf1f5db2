#pragma once

#include <countersign/run.hpp>

#include <span>

namespace countersign::experiment_report {

/// A value as people read it: "32K", "3.70 GHz", "yes".
[[nodiscard]] std::string format_in_unit(double value, const std::string& unit, MetricKind kind = MetricKind::number);

/// For each curve, the parts of its name, backend, region and parameters that tell it from the others.
[[nodiscard]] std::vector<std::string> distinguishing_labels(std::span<const Curve* const> curves);

/// The curves that have a value, grouped by `key` in order of first appearance.
[[nodiscard]] std::vector<std::vector<const Curve*>> grouped_curves(const Run& run, std::string (*key)(const Curve&));

}  // namespace countersign::experiment_report
