#include "calculator.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace countersign {
namespace {

std::string explained_result(const Metric& metric, const MetricDefinition& definition) {
    if (!metric.value) return "unavailable: " + metric.obstacle().text();
    if (metric.kind == MetricKind::number)
        return fmt::format("= {:.9g}{}{}", *metric.value, definition.unit.empty() ? "" : " ", definition.unit);
    return fmt::format("= {:.4g}% of {}", *metric.value * 100, metric.kind == MetricKind::rate ? "accesses" : "cycles");
}

std::string explained_metric(const Metric& metric, const MetricDefinition& definition, const std::string& numbers) {
    std::string heading = metric.name;
    if (metric.kind != MetricKind::number) heading += fmt::format(" ({})", name_of(metric.kind));
    if (!definition.description.empty()) heading += ": " + definition.description;
    std::vector<std::string> lines;
    if (!definition.formula.empty()) lines = {"= " + definition.formula, "= " + numbers};
    lines.push_back(explained_result(metric, definition));
    for (const std::string& note : metric.notes) lines.push_back("note: " + note);

    std::string text = "  " + printable(heading) + '\n';
    for (const std::string& line : lines) text += "    " + printable(line) + '\n';
    return text;
}

}  // namespace

std::string explain_metrics(const Run& run) {
    Calculator calculator{run};
    std::string text;
    for (const std::vector<const Reading*>& readings : grouped(run.readings, &Reading::slice)) {
        const Slice& slice = *readings.front();
        if (!slice.is_total()) continue;
        calculator.set_slice(readings);
        std::string section;
        for (std::size_t index = 0; index < run.definitions.size(); ++index)
            if (const std::optional<Metric> metric = calculator.row(index))
                section += explained_metric(*metric, run.definitions[index], calculator.with_numbers(index));
        if (section.empty()) continue;
        text += fmt::format("{}Formulas for {} ({})\n{}", text.empty() ? "" : "\n",
                            printable(slice.region.value_or("the whole command")), printable(slice.backend), section);
    }
    return text;
}

}  // namespace countersign
