#include "labels.hpp"

#include <countersign/table.hpp>
#include "support/lists.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace countersign::experiment_report {

std::string format_in_unit(double value, const std::string& unit, MetricKind kind) {
    if (unit == "bytes" && value >= 0 && value < 0x1p53) return format_size(static_cast<std::uint64_t>(value));
    if (unit == "Hz") return fmt::format("{:.2f} GHz", value / 1e9);
    if (unit == "yes/no") return value != 0 ? "yes" : "no";
    const bool whole = kind == MetricKind::number && value == std::round(value);
    const std::string number = whole ? format_count(value) : format_metric(value, kind);
    return unit.empty() ? number : number + ' ' + unit;
}

std::vector<std::string> distinguishing_labels(std::span<const Curve* const> curves) {
    std::vector<std::vector<std::string>> parts(curves.size());
    const auto add_if_varied = [&](const auto& part_of) {
        if (std::ranges::all_of(curves, [&](const Curve* curve) { return part_of(*curve) == part_of(*curves[0]); }))
            return;
        for (std::size_t index = 0; index < curves.size(); ++index)
            if (std::string part = part_of(*curves[index]); !part.empty()) parts[index].push_back(std::move(part));
    };
    add_if_varied([](const Curve& curve) { return curve.name; });
    add_if_varied([](const Curve& curve) { return curve.backend; });
    add_if_varied([](const Curve& curve) { return curve.region ? "region " + *curve.region : "whole command"; });
    add_if_varied([](const Curve& curve) { return setting_text(curve.parameters); });
    return mapped(parts, [](const auto& each) { return joined(each, ", "); });
}

std::vector<std::vector<const Curve*>> grouped_curves(const Run& run, std::string (*key)(const Curve&)) {
    std::vector<std::vector<const Curve*>> groups;
    std::map<std::string, std::size_t> index;
    for (const Curve& curve : run.curves) {
        if (std::ranges::none_of(curve.points, [](const CurvePoint& point) { return point.value.has_value(); }))
            continue;
        const auto [known, is_new] = index.try_emplace(curve.parameter + '\n' + key(curve), groups.size());
        if (is_new) groups.emplace_back();
        groups[known->second].push_back(&curve);
    }
    return groups;
}

}  // namespace countersign::experiment_report
