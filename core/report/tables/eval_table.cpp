#include <countersign/table.hpp>
#include "run/event_names.hpp"
#include "slice_rows.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace countersign {
namespace {

/// What to sort functions by: their cycles, under any spelling, or else the first event that has a count.
double weight_of(const SliceRows& function) {
    const Reading* first = nullptr;
    std::map<std::string, double> cycles_by_type;
    for (const Reading* reading : function.readings) {
        if (reading->value && (reading->event == "cycles" || reading->event.starts_with("CPU_CLK_UNHALTED")))
            return *reading->value;
        if (reading->value && reading->event.find("/CPU_CLK_UNHALTED") != std::string::npos)
            cycles_by_type.try_emplace(EventSpelling{reading->event}.pmu, *reading->value);
        if (reading->value && first == nullptr) first = reading;
    }
    double cycles = 0;
    for (const auto& [pmu, count] : cycles_by_type) cycles += count;
    if (!cycles_by_type.empty()) return cycles;
    return first != nullptr ? *first->value : 0;
}

/// Functions down and metrics across, in blocks, so that no line is much wider than a terminal.
std::string metric_blocks(std::span<const SliceRows> functions, MetricKind kind) {
    constexpr std::size_t metrics_per_block = 4;
    constexpr std::array titles{"Numbers", "Rates (per access)", "Impacts (of own cycles)"};
    std::vector<std::string> names;
    for (const SliceRows& function : functions)
        for (const Metric* metric : function.metrics)
            if (metric->value && metric->kind == kind && std::ranges::count(names, metric->name) == 0)
                names.push_back(metric->name);
    std::string text;
    for (std::size_t first = 0; first < names.size(); first += metrics_per_block) {
        const auto block = std::span{names}.subspan(first, std::min(metrics_per_block, names.size() - first));
        Table table{.alignment = "lr", .header = {titles.at(static_cast<std::size_t>(kind))}};
        table.header.insert(table.header.end(), block.begin(), block.end());
        for (const SliceRows& function : functions) {
            table.rows.push_back({{*function.slice.region}});
            for (const std::string& name : block) {
                const auto metric = std::ranges::find(function.metrics, name, &Metric::name);
                const bool has_value = metric != function.metrics.end() && (*metric)->value;
                table.rows.back().push_back({has_value ? format_metric(*(*metric)->value, kind) : "-"});
            }
        }
        text += '\n' + table.text();
    }
    return text;
}

/// What is said of the functions' metrics, such as why an impact passes 100%, unless the total says it too.
std::string function_notes(std::span<const SliceRows> functions, const Run& totals) {
    std::map<std::string, std::vector<std::string>> functions_by_note;
    for (const SliceRows& function : functions)
        for (const Metric* metric : function.metrics) {
            const Metric* total = totals.metric(metric->name);
            for (const std::string& note : metric->notes)
                if (total == nullptr || std::ranges::count(total->notes, note) == 0)
                    functions_by_note[metric->name + ": " + note].push_back(*function.slice.region);
        }
    std::string text;
    for (const auto& [note, names] : functions_by_note)
        text += toned("note: ", Tone::faint) + printable(joined(names, ", ") + ": " + note) + '\n';
    return text.empty() ? text : '\n' + text;
}

std::string functions_text(const Run& run, const Run& totals, std::size_t most_functions) {
    std::vector<SliceRows> functions = rows_by_slice(run);
    std::erase_if(functions, [](const SliceRows& rows) { return !rows.slice.region; });
    if (functions.empty()) return {};
    std::multimap<double, const SliceRows*, std::greater<>> by_weight;
    for (const SliceRows& function : functions) by_weight.emplace(weight_of(function), &function);
    std::vector<SliceRows> shown;
    for (const auto& [weight, function] : by_weight)
        if (shown.size() < most_functions) shown.push_back(*function);

    std::string text;
    for (const MetricKind kind : {MetricKind::impact, MetricKind::rate, MetricKind::number})
        text += metric_blocks(shown, kind);
    if (text.empty() || shown.size() < functions.size())
        text += toned(fmt::format("{} functions in all; JSON and CSV have the counts and metrics of each",
                                  functions.size()),
                      Tone::faint) +
                '\n';
    return text + function_notes(shown, totals);
}

/// What the file's spelling of an event and a formula's have in common.
std::string common_spelling(const std::string& event) {
    const PortableEvent* portable = EventSpelling{event}.portable();
    return portable != nullptr ? std::string{portable->name} : plain_native_name(event);
}

}  // namespace

std::string eval_table(const Run& run, bool colour, std::size_t most_functions) {
    Run totals;
    static_cast<MetricRecipes&>(totals) = run;
    totals.machine = run.machine;
    totals.caveats = run.caveats;
    if (run.settings.contains(setting_key::file)) totals.command = {run.settings.at(setting_key::file)};
    std::set<std::pair<std::string, std::optional<double>>> listed;
    for (const Reading& reading : run.readings)
        if (!reading.region && listed.emplace(common_spelling(reading.event), reading.value).second)
            totals.readings.push_back(reading);
    std::ranges::copy_if(run.metrics, std::back_inserter(totals.metrics),
                         [](const Metric& metric) { return !metric.region; });
    return coloured_if(colour, stat_table(totals) + functions_text(run, totals, most_functions));
}

}  // namespace countersign
