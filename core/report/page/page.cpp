#include <countersign/experiment_report.hpp>
#include <countersign/report.hpp>
#include "markup.hpp"
#include "page_assets.hpp"
#include "report/predicted_time.hpp"
#include "report/tables/slice_rows.hpp"
#include "support/lists.hpp"
#include "support/statistics.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace countersign {
namespace {

using namespace report;

constexpr std::size_t most_page_rows = 3000;

std::string facts_markup(const Run& run) {
    std::string html;
    const auto add = [&](const char* label, const std::string& text) {
        if (!text.empty())
            html += fmt::format("<span><span class=\"faint\">{}</span> {}</span> ", label, escape_markup(text));
    };
    std::vector<std::string> backends;
    for (const Reading& reading : run.readings) add_once(backends, reading.backend);
    add("backend", joined(backends, ", "));
    add("cpu", run.machine.cpu);
    add("host", run.machine.host);
    if (run.machine.pages) add("pages", std::string{name_of(*run.machine.pages)});
    if (run.rank) add("rank", std::to_string(run.rank->index));
    if (run.merged_ranks > 0) add("ranks", std::to_string(run.merged_ranks));
    if (run.exit_status != 0) add("exit status", std::to_string(run.exit_status));
    add("only", run.setting(setting_key::part));
    add("sampling", sampling_of(run));
    if (const Metric* seconds = run.metric(model_seconds); seconds != nullptr && seconds->value)
        add("predicted time",
            format_seconds(*seconds->value) + ", " + waiting_text(rows_by_slice(run).front().values()));
    html = "<p class=\"facts\">" + html + "</p>\n";
    for (const std::string& caveat : run.caveats)
        html += "<p class=\"caveat\">Caveat: " + escape_markup(caveat) + "</p>\n";
    return html;
}

/// A bar that divides a level's misses by cause, with its key.
std::string causes_markup(const Run& run, const std::string& level) {
    std::string bar;
    std::string keys;
    for (const std::string_view cause : names_of(Cause{})) {
        const Reading* reading = run.reading(fmt::format("{}.{}_misses", level, cause));
        if (cause == name_of(Cause::sharing) && (reading == nullptr || reading->value == 0)) continue;
        if (reading == nullptr || !reading->value) return {};
        bar += fmt::format(R"(<span class="{}" style="flex-grow:{:.0f}"></span>)", cause, *reading->value);
        keys += fmt::format(R"(<span><span class="{0} key"></span>{0} {1}</span> )", cause, format_reading(*reading));
    }
    return "<div class=\"causes\">" + bar + "</div><p class=\"keys\">" + keys + "</p>";
}

std::string level_markup(const Run& run, const std::string& level, const std::optional<CacheGeometry>& geometry) {
    std::string rows;
    const auto add = [&](const std::string& name, const std::string& text, const Value& value) {
        rows +=
            fmt::format(R"(<dt>{}</dt><dd>{} <span class="faint">{}</span></dd>)",
                        escape_markup(name.substr(level.size() + 1)), text, escape_markup(quality_cell(value).text));
    };
    for (const Reading& reading : run.readings)
        if (reading.event.starts_with(level + '.') && !is_breakdown(reading.event) &&
            &reading == run.reading(reading.event))
            add(reading.event, format_reading(reading), reading);
    for (const char* name : {".miss_rate", ".mpki"})
        if (const Metric* metric = run.metric(level + name); metric != nullptr && metric->value)
            add(metric->name, format_metric(*metric->value, metric->kind), *metric);
    if (rows.empty()) return {};
    const std::string shape =
        geometry ? fmt::format("{}, {} ways", format_size(geometry->size_bytes), geometry->ways) : "";
    return fmt::format(
        R"(<div class="card"><p><b class="large">{}</b> <span class="faint">{}</span></p><dl>{}</dl>{}</div>)", level,
        shape, rows, causes_markup(run, level));
}

std::string hierarchy_markup(const Run& run) {
    const Caches& caches = run.machine.caches;
    const std::string cards = level_markup(run, "l1d", caches.l1d) + level_markup(run, "l2", caches.l2) +
                              level_markup(run, "llc", caches.llc);
    return cards.empty() ? cards : "<div class=\"cards\">" + cards + "</div>";
}

std::string slice_label(const Slice& slice) {
    std::string label = slice.region.value_or("total");
    for (const auto& [name, number] : {std::pair{"rank", slice.rank}, std::pair{"socket", slice.socket},
                                       std::pair{"CPU", slice.cpu}, std::pair{"thread", slice.thread}})
        if (number) label += fmt::format(", {} {}", name, *number);
    return label;
}

std::string capped_markup(Table table) {
    if (table.rows.size() <= most_page_rows) return table_markup(table);
    const std::size_t more = table.rows.size() - most_page_rows;
    table.rows.resize(most_page_rows);
    return table_markup(table) + fmt::format("<p class=\"faint\">The JSON has {} more rows.</p>", more);
}

std::string readings_markup(const Run& run) {
    Table table{.alignment = "lllrrl", .header = {"where", "backend", "name", "value", "spread", "quality", "note"}};
    const auto add = [&](const auto& row, const std::string& name, const std::string& value, const std::string& noise,
                         const std::string& note) {
        const std::string remark = row.value ? note : row.obstacle().text();
        table.rows.push_back(
            {{slice_label(row)}, {row.backend}, {name}, {value}, {noise}, quality_cell(row), {remark, Tone::faint}});
    };
    for (const bool totals : {true, false}) {
        for (const Reading& row : run.readings)
            if (!row.time && row.is_total() == totals)
                add(row, row.event, format_reading(row), row.samples.empty() ? "" : "±" + percent(spread(row.samples)),
                    row.meaning);
        for (const Metric& row : run.metrics)
            if (!row.time && row.is_total() == totals)
                add(row, row.name, row.value ? format_metric(*row.value, row.kind) : "-", "", joined(row.notes, "; "));
        for (const RegionCalls& row : run.regions)
            if (row.is_total() == totals)
                table.rows.push_back({{slice_label(row)},
                                      {row.backend},
                                      {"calls"},
                                      {format_count(static_cast<double>(row.calls))},
                                      {},
                                      {},
                                      {}});
    }
    return capped_markup(std::move(table));
}

std::string verdicts_markup(const Run& run) {
    constexpr std::array tones{Tone::good, Tone::bad, Tone::faint};
    Table table{.header = {"where", "event", "backends", "verdict", "reason"}};
    for (const Verdict& verdict : run.verdicts)
        table.rows.push_back(
            {{verdict.region.value_or("total")},
             {verdict.event},
             {joined(verdict.backends, ", ")},
             {std::string{name_of(verdict.verdict)}, tones.at(static_cast<std::size_t>(verdict.verdict))},
             {verdict.reason}});
    return capped_markup(std::move(table));
}

std::string findings_markup(const Run& run) {
    constexpr std::array tones{Tone::good, Tone::warning, Tone::bad};
    Table table{.alignment = "llrl", .header = {"finding", "at", "value", "unit", "confidence", "quality", "note"}};
    for (const Finding& finding : run.findings) {
        std::vector<std::string> at;
        for (const auto& [parameter, value] : finding.parameters) at.push_back(parameter + '=' + value);
        const double value = finding.value.value_or(0);
        const std::string number =
            value == std::floor(value) ? format_count(value) : format_metric(value, MetricKind::number);
        table.rows.push_back(
            {{finding.name},
             {joined(at, ", ")},
             {!finding.value             ? "-"
              : finding.unit != "yes/no" ? number
              : value != 0               ? "yes"
                                         : "no"},
             {finding.unit == "yes/no" ? "" : finding.unit},
             {std::string{name_of(finding.confidence)}, tones.at(static_cast<std::size_t>(finding.confidence))},
             quality_cell(finding),
             {finding.value ? finding.note : finding.reason, Tone::faint}});
    }
    return capped_markup(std::move(table));
}

std::string plots_markup(const std::vector<Plot>& plots) {
    std::string html;
    for (const Plot& plot : plots) html += draw_svg({plot});
    return html;
}

}  // namespace

std::string report_html(const Run& run, const std::string& ranking) {
    std::vector<PageSection> sections{{"Verdicts", verdicts_markup(run)}, {"Cache hierarchy", hierarchy_markup(run)}};
    std::ranges::move(hotspot_sections(run, ranking), std::back_inserter(sections));
    sections.insert(sections.end(), {{"Findings", findings_markup(run)},
                                     {"Curves", plots_markup(plots_of(run))},
                                     {"Timeline", plots_markup(timeline_plots(run))},
                                     {"Balance", capped_markup(balance_table(run))},
                                     {"Readings", readings_markup(run)}});
    std::string links;
    std::string body;
    for (std::size_t i = 0; i < sections.size(); ++i) {
        if (sections[i].body.empty()) continue;
        links += fmt::format(R"(<a href="#section-{}">{}</a> )", i, sections[i].title);
        body += fmt::format("<section id=\"section-{}\"><h2>{}</h2>\n{}</section>\n", i, sections[i].title,
                            sections[i].body);
    }
    // The policy forbids every request, whatever a run's text may hold.
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{0}</title>
<style>{1}</style></head><body>
<nav><b>countersign</b> {2}<input type="search" placeholder="Filter rows" aria-label="Filter rows"></nav>
<main><h1>{0}</h1>
{3}{4}</main>
<script>{5}</script></body></html>
)",
                       escape_markup(run.command.empty() ? "countersign" : shell_words(run.command)), page_style, links,
                       facts_markup(run), body, page_script);
}

}  // namespace countersign
