#include <countersign/experiment_report.hpp>
#include <countersign/table.hpp>
#include "labels.hpp"
#include "support/lists.hpp"
#include "support/statistics.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace countersign {
namespace {

using experiment_report::format_in_unit;

constexpr std::size_t most_terminal_charts = 4;
constexpr std::size_t widest_table_columns = 120;

std::string experiment_heading(const Run& run) {
    const auto setting = [&](const std::string& key, const std::string& prefix) {
        return run.settings.contains(key) ? prefix + run.settings.at(key) : "";
    };
    std::string title = setting(setting_key::experiment, "");
    if (run.command != std::vector{title}) title += ": " + joined(run.command, " ");
    std::vector<std::string> facts{setting(setting_key::parameters, ""),
                                   setting(setting_key::baseline, "less the counts at "),
                                   setting(setting_key::pinned_to, "pinned to CPU ")};
    if (run.machine.pages)
        facts.push_back(fmt::format("simulated {}{}with {} pages", format_caches(run.machine.caches),
                                    run.machine.caches == Caches{} ? "" : " ", name_of(*run.machine.pages)));
    std::erase(facts, "");
    std::string text = toned(title, Tone::heading) + '\n';
    for (const std::string& line :
         {setting(setting_key::backend_choice, "backend chosen because "), joined(facts, "; ")})
        if (!line.empty()) text += toned(line, Tone::faint) + '\n';
    return text;
}

/// Counts are shown whole even where a median falls between two; other curves keep their decimals at every point.
bool shows_decimals(const Curve& curve) {
    const auto is_whole = [](double value) { return value == std::round(value); };
    return curve.kind != MetricKind::number || !std::ranges::all_of(curve.points, [&](const CurvePoint& point) {
               return point.samples.empty() ? is_whole(point.value.value_or(0))
                                            : std::ranges::all_of(point.samples, is_whole);
           });
}

Cell point_cell(const CurvePoint& point, MetricKind kind, bool decimals) {
    if (!point.value) return {"unavailable", Tone::bad};
    std::string text = decimals ? format_metric(*point.value, kind) : format_count(*point.value);
    if (point.samples.size() > 1) text += fmt::format(" {:>6}", fmt::format("±{:.1f}%", 100 * spread(point.samples)));
    if (point.quality == Quality::scaled) return {text + " scaled", Tone::warning};
    return {text};
}

/// Curves that differ only in name, side by side.
std::string curve_table(const std::vector<const Curve*>& curves) {
    Table table{.alignment = "r", .header = {curves[0]->parameter}};
    std::map<std::string, std::size_t> row_of;
    for (const Curve* curve : curves) {
        const bool unit_in_name = curve->unit.empty() || curve->name.ends_with('_' + curve->unit);
        table.header.push_back(unit_in_name ? curve->name : curve->name + " (" + curve->unit + ')');
        const bool decimals = shows_decimals(*curve);
        for (const CurvePoint& point : curve->points) {
            const auto [row, is_new] = row_of.try_emplace(point.at, table.rows.size());
            if (is_new) table.rows.emplace_back(curves.size() + 1, Cell{"-"}).front().text = point.at;
            table.rows[row->second][table.header.size() - 1] = point_cell(point, curve->kind, decimals);
        }
    }
    return table.text();
}

/// As few tables as fit a terminal.
std::string wrapped_curve_tables(const std::vector<const Curve*>& curves) {
    std::string text;
    std::vector<const Curve*> shown;
    for (const Curve* curve : curves) {
        shown.push_back(curve);
        if (shown.size() == 1 || without_colours(curve_table(shown)).find('\n') <= widest_table_columns) continue;
        shown.pop_back();
        text += curve_table(shown) + '\n';
        shown = {curve};
    }
    return text + curve_table(shown);
}

std::string table_title(const Curve& curve) {
    std::vector<std::string> parts{curve.backend, curve.region ? "region " + *curve.region : "",
                                   setting_text(curve.parameters)};
    std::erase(parts, "");
    return joined(parts, ", ");
}

std::string curves_text(const Run& run) {
    std::string text;
    for (const auto& curves : experiment_report::grouped_curves(run, table_title)) {
        const std::string title = table_title(*curves[0]);
        text += '\n' + (title.empty() ? "" : toned(title, Tone::heading) + '\n') + wrapped_curve_tables(curves);
    }
    std::set<std::string> gaps;
    for (const Curve& curve : run.curves)
        if (!curve.points.empty() &&
            std::ranges::none_of(curve.points, [](const CurvePoint& at) { return at.value.has_value(); }))
            gaps.insert(fmt::format("{} from {}: {}", curve.name, curve.backend,
                                    Obstacle{curve.points[0].reason, curve.points[0].remedy}.text()));
    for (const std::string& gap : gaps) text += toned("unavailable: ", Tone::bad) + printable(gap) + '\n';
    return text;
}

std::string charts_text(const Run& run) {
    std::vector<Plot> plots = plots_of(run);
    // A set lists the counts that its rates divide by first, but misses are what the sweep is for.
    if (plots.size() > most_terminal_charts)
        std::ranges::stable_partition(plots,
                                      [](const Plot& plot) { return plot.title.find("miss") != std::string::npos; });
    std::string text;
    for (const Plot& plot : std::span{plots}.first(std::min(plots.size(), most_terminal_charts)))
        text += '\n' + draw_text(plot);
    if (plots.size() > most_terminal_charts)
        text += fmt::format("\n--plot FILE.svg draws all {} charts.\n", plots.size());
    return text;
}

std::string expectations_text(const Run& run) {
    std::string text;
    std::vector<std::string> backends;
    for (const Reading& reading : run.readings) add_once(backends, reading.backend);
    for (const std::string& backend : backends) {
        Table table{.alignment = "llr", .header = {"region", "event", "expected", "counted"}};
        for (const Expectation& expected : run.expectations) {
            const auto reading = std::ranges::find_if(run.readings, [&](const Reading& each) {
                return each.is_total() && each.backend == backend && each.region == expected.region &&
                       each.event == expected.event;
            });
            if (reading == run.readings.end() || !reading->value) continue;
            const bool rightly_quiet = expected.count == 0 && *reading->value <= expected.accesses / 100;
            if (!rightly_quiet)
                table.rows.push_back({{expected.region},
                                      {expected.event},
                                      {format_count(expected.count)},
                                      {format_count(*reading->value)}});
        }
        text += '\n' + toned(backend + ", without the counts that are near zero as expected", Tone::heading) + '\n' +
                table.text();
    }
    return text;
}

std::string findings_table(const Run& run) {
    if (run.findings.empty()) return {};
    const bool has_claims =
        std::ranges::any_of(run.findings, [](const Finding& each) { return each.claimed.has_value(); });
    Table table{.alignment = "lllrllrl",
                .header = {"finding", "", "", "value", "confidence", "", has_claims ? "system says" : "", ""}};
    for (const Finding& finding : run.findings) {
        constexpr std::array tones{Tone::good, Tone::warning, Tone::faint};
        const bool contradicted = finding.confidence == Confidence::high && finding.claimed != finding.value;
        table.rows.push_back(
            {{finding.name},
             {setting_text(finding.parameters)},
             {finding.backend},
             {finding.value ? format_in_unit(*finding.value, finding.unit) : "-"},
             {std::string{name_of(finding.confidence)}, tones.at(static_cast<std::size_t>(finding.confidence))},
             finding.quality == Quality::simulated || finding.quality == Quality::scaled ? quality_cell(finding)
                                                                                         : Cell{},
             {finding.claimed ? format_in_unit(*finding.claimed, finding.unit) + (contradicted ? " (differs)" : "")
                              : "",
              contradicted ? Tone::bad : Tone::plain},
             {finding.value ? finding.note : finding.obstacle().text(), Tone::faint}});
    }
    return table.text();
}

}  // namespace

std::string probe_table(const Run& run, bool colour) {
    std::string text = experiment_heading(run) + charts_text(run) + '\n' + findings_table(run);
    if (const std::string flags = cachegrind_flags(run); !flags.empty()) text += "\nFor Cachegrind: " + flags + '\n';
    return coloured_if(colour, text + caveats_text(run));
}

std::string experiment_table(const Run& run, bool colour) {
    std::string text = experiment_heading(run);
    if (!run.readings.empty() && run.expectations.empty() && run.findings.empty() && run.curves.empty())
        return coloured_if(colour, text + stat_table(run));
    text += curves_text(run) + charts_text(run);
    if (!run.expectations.empty()) text += expectations_text(run);
    if (!run.findings.empty()) text += '\n' + findings_table(run);
    return coloured_if(colour, text + (run.caveats.empty() ? "" : '\n' + caveats_text(run)));
}

}  // namespace countersign
