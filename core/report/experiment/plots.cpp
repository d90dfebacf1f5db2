#include <countersign/experiment_report.hpp>
#include "labels.hpp"
#include "support/numbers.hpp"

#include <algorithm>
#include <set>

namespace countersign {
namespace {

std::optional<double> numeric_setting(const std::string& text) {
    if (const std::optional<double> number = number_in(text)) return number;
    try {
        return static_cast<double>(parse_size(text));
    } catch (const Error&) {
        return std::nullopt;
    }
}

/// Numbers go on a scale, which is logarithmic if most of them would crowd its low end. Words are categories.
Plot::Axis parameter_axis(const std::vector<const Curve*>& curves) {
    Plot::Axis axis{.title = curves[0]->parameter, .bytes = curves[0]->parameter == working_set_parameter};
    std::vector<std::string> texts;
    std::set<std::string_view> seen;
    for (const Curve* curve : curves)
        for (const CurvePoint& point : curve->points)
            if (seen.insert(point.at).second) texts.push_back(point.at);
    std::vector<double> numbers;
    for (const std::string& text : texts) {
        const std::optional<double> number = numeric_setting(text);
        if (!number) return {.title = axis.title, .categories = texts};
        numbers.push_back(*number);
        axis.bytes = axis.bytes || text.find_first_of("KMGkmg") != std::string::npos;
    }
    std::ranges::sort(numbers);
    const double middle = numbers[(numbers.size() - 1) / 2];
    axis.logarithmic =
        numbers.size() > 2 && numbers[0] > 0 && middle - numbers[0] < 0.35 * (numbers.back() - numbers[0]);
    return axis;
}

Plot::Series series_of(const Curve& curve, std::string name, const Plot::Axis& axis) {
    const double scale = curve.kind == MetricKind::number ? 1 : 100;
    Plot::Series series{.name = std::move(name)};
    for (const CurvePoint& point : curve.points) {
        if (!point.value) continue;
        const double x =
            axis.categories.empty()
                ? *numeric_setting(point.at)
                : static_cast<double>(std::ranges::find(axis.categories, point.at) - axis.categories.begin());
        const auto [low, high] =
            point.samples.empty() ? std::ranges::minmax_result<double>{0, 0} : std::ranges::minmax(point.samples);
        series.points.push_back({.x = x, .y = *point.value * scale, .low = low * scale, .high = high * scale});
    }
    return series;
}

std::vector<Plot::Mark> marks_on(const std::string& parameter, const Run& run) {
    std::vector<Plot::Mark> marks;
    for (const Finding& finding : run.findings) {
        if (!finding.value) continue;
        const std::string value = experiment_report::format_in_unit(*finding.value, finding.unit);
        const std::string prefix = finding.confidence == Confidence::high ? " " : " ~";
        if (parameter == working_set_parameter && finding.name.ends_with(".size"))
            marks.push_back({*finding.value, finding.name.substr(0, finding.name.find('.')) + prefix + value});
        else if (finding.name == "min_" + parameter)
            marks.push_back({*finding.value, finding.name + prefix + value});
    }
    return marks;
}

Plot plot_of(const std::vector<const Curve*>& curves, const Run& run) {
    const Curve& first = *curves[0];
    Plot plot{.title = first.name, .x = parameter_axis(curves), .marks = marks_on(first.parameter, run)};
    plot.y = {.title = first.kind == MetricKind::number ? first.unit : "%",
              .logarithmic = first.parameter == working_set_parameter};
    const auto simulated = [](const Curve* curve) {
        return std::ranges::count(curve->points, Quality::simulated, &CurvePoint::quality) > 0;
    };
    const bool all_simulated = std::ranges::all_of(curves, simulated);
    if (all_simulated) plot.title += ", simulated";
    const std::vector<std::string> labels = experiment_report::distinguishing_labels(curves);
    for (std::size_t index = 0; index < curves.size(); ++index)
        plot.series.push_back(series_of(*curves[index], labels[index], plot.x));
    return plot;
}

}  // namespace

std::vector<Plot> plots_of(const Run& run) {
    std::vector<Plot> plots;
    const auto chart_of = [](const Curve& curve) { return curve.unit.empty() ? curve.name : '\n' + curve.unit; };
    for (const auto& curves : experiment_report::grouped_curves(run, chart_of)) plots.push_back(plot_of(curves, run));
    return plots;
}

}  // namespace countersign
