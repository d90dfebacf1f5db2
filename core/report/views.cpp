#include "views.hpp"

#include "predicted_time.hpp"
#include "run/function_names.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"
#include "tables/slice_rows.hpp"

#include <fmt/core.h>
#include <boost/algorithm/string/erase.hpp>

#include <algorithm>

namespace countersign::report {
namespace {

constexpr std::size_t longest_plain_function = 60;
/// Longer timelines are thinned to about this many points, each keeping the range of those it stands for.
constexpr std::size_t most_timeline_points = 400;

std::vector<Plot::Point> thinned(const std::vector<Plot::Point>& points) {
    const std::size_t step = (points.size() + most_timeline_points - 1) / most_timeline_points;
    std::vector<Plot::Point> kept;
    for (std::size_t first = 0; first < points.size(); first += step) {
        const auto group = std::span{points}.subspan(first, std::min(step, points.size() - first));
        const auto [lowest, highest] = std::ranges::minmax(group, {}, &Plot::Point::y);
        double sum = 0;
        for (const Plot::Point& point : group) sum += point.y;
        kept.push_back({group.back().x, sum / static_cast<double>(group.size()), lowest.y, highest.y});
    }
    return kept;
}

std::string heaviest_first(const std::map<std::string, double>& weights, std::size_t most) {
    std::vector parts = mapped(weights, [](const auto& part) { return std::pair{part.second, part.first}; });
    std::ranges::sort(parts, std::greater{});
    parts.resize(std::min(parts.size(), most));
    return joined(mapped(parts, [](const auto& part) { return short_function(part.second); }), ", ");
}

}  // namespace

Columns::Columns(const Run& run, const std::string& ranking) : run_{run} {
    std::vector<std::string> events = recorded_events(run);
    if (events.empty()) return;
    ranking_ = ranking.empty() ? events.front() : ranking;
    for (const Site& site : run.sites) total_ += count_of(site.counts, ranking_);
    const auto has = [&](const std::string& event) { return run.sites.front().counts.contains(event); };

    columns_.push_back({ranking_, {ranking_}});
    std::erase(events, ranking_);
    has_line_use_ = has(fetched_bytes);
    has_waits_ = has(exposed_cycles) && has(event_of(Wait::chain));
    for (const std::string time : {exposed_cycles, model_cycles}) {
        if (!has(time)) continue;
        if (std::erase(events, time) != 0) columns_.push_back({time, {time}});
        std::erase_if(events, is_time_event);
    }
    for (const std::string level : data_cache_levels) {
        if (!has(level + ".cold_misses") || !has(level + ".capacity_misses") || !has(level + ".conflict_misses"))
            continue;
        has_causes_ = true;
        columns_.push_back({level + " misses", mapped(names_of(Cause{}), [&](std::string_view cause) {
                                return fmt::format("{}.{}_misses", level, cause);
                            })});
        for (const char* part :
             {"load", "store", "cold", "capacity", "conflict", "sharing", "false_sharing", "strided"})
            std::erase(events, fmt::format("{}.{}_misses", level, part));
    }
    for (const std::string& event : events) columns_.push_back({event, {event}});
}

Counts Columns::totals() const {
    Counts sum;
    for (const Site& site : run_.sites) add_counts(sum, site.counts);
    return sum;
}

std::vector<double> Columns::values(const Counts& counts) const {
    std::vector<double> sums(columns_.size());
    for (std::size_t i = 0; i < sums.size(); ++i)
        for (const std::string& event : columns_[i].events) sums[i] += count_of(counts, event);
    return sums;
}

Table Columns::table(const std::vector<std::string>& more) const {
    Table table{.header = {"share"}};
    for (const Column& column : columns_) table.header.push_back(column.title);
    if (has_line_use_) table.header.emplace_back("line use");
    if (has_causes_ && !has_waits_) table.header.emplace_back("strided");
    table.alignment = std::string(table.header.size(), 'r') + 'l';
    if (has_waits_) table.header.emplace_back("waits for");
    if (has_causes_) table.header.emplace_back("cause");
    table.header.insert(table.header.end(), more.begin(), more.end());
    return table;
}

std::vector<Cell> Columns::cells(const Counts& counts, const std::vector<Cell>& more, std::int64_t stride_bytes) const {
    std::vector<Cell> row{{percent(share_of(counts)), Tone::heading}};
    for (const double value : values(counts)) row.push_back({format_count(value)});
    if (const std::optional<double> use = line_use_of(counts); has_line_use_)
        row.push_back({use ? fmt::format("{:.0f}%", 100 * *use) : "-"});
    const MissDiagnosis why =
        (has_causes_ || has_waits_ ? diagnose(counts, run_, stride_bytes) : std::nullopt).value_or(MissDiagnosis{});
    const bool has_misses = !why.level.empty();
    if (has_causes_ && !has_waits_) row.push_back({has_misses ? fmt::format("{:.0f}%", 100 * why.hidden_share) : "-"});
    if (has_waits_) row.push_back({why.wait ? std::string{label_of(*why.wait)} : "-"});
    if (has_causes_) row.push_back({has_misses ? fmt::format("{} {}", sort_of(why), name_of(why.cause)) : "-"});
    row.insert(row.end(), more.begin(), more.end());
    return row;
}

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string short_place(const std::string& file, std::uint32_t line, const std::string& fallback) {
    return line == 0 ? fallback : fmt::format("{}:{}", file.substr(file.rfind('/') + 1), line);
}

std::string short_function(std::string_view function) {
    if (function.size() <= longest_plain_function) return std::string{function};
    std::string folded;
    int depth = 0;
    for (const char letter : function) {
        const bool is_operator = depth == 0 && (ends_in_operator(folded) || folded.ends_with("operator<"));
        if ((letter == '>' || letter == ')') && depth > 0) --depth;
        if (depth == 0) folded += letter;
        if ((letter == '<' || letter == '(') && !is_operator && ++depth == 1) folded += "…";
    }
    return folded;
}

std::string short_type(std::string type) {
    boost::erase_all(type, "(anonymous namespace)::");
    return short_function(type);
}

std::string sort_of(const MissDiagnosis& why) {
    if (why.cause != Cause::sharing) return why.level;
    return why.shares_falsely ? "false" : "true";
}

std::string thread_of(const Site& site) { return site.thread ? fmt::format(" (thread {})", *site.thread) : ""; }

std::string data_of(const Site& site) { return heaviest_first(site.data, site.data.size()); }

std::string library_of(const Site& site, std::size_t most) { return heaviest_first(site.library, most); }

std::string gain_of(const Advice& advice) {
    // The model's error is larger than what lies beyond this.
    const double share = std::min(advice.saved_share, 0.95);
    return fmt::format("saves about {:.0f}% of the time ({:.{}f}x as fast)", 100 * share, 1 / (1 - share),
                       share < 0.1   ? 2
                       : share < 0.8 ? 1
                                     : 0);
}

const std::string* source_line_of(const std::string& file, std::uint32_t line, const Run& run) {
    for (const SourceExcerpt& excerpt : run.sources)
        if (excerpt.file == file && line >= excerpt.first_line && line - excerpt.first_line < excerpt.lines.size())
            return &excerpt.lines[line - excerpt.first_line];
    return nullptr;
}

std::string part_of(const Run& run) {
    return run.settings.contains(setting_key::part) ? "Only " + run.setting(setting_key::part) : "";
}

std::string sampling_of(const Run& run) {
    const auto setting = [&](const char* key) { return run.settings.contains(key) ? run.settings.at(key) : "?"; };
    if (!run.settings.contains(setting_key::period)) return {};
    return fmt::format("period {}; {} samples, {} lost; skid: {}", setting(setting_key::period),
                       setting(setting_key::samples), setting(setting_key::lost_samples), setting(setting_key::skid));
}

Table causes_table(const Run& run) {
    Table table{.alignment = "lr", .header = {"misses", "cold", "capacity", "conflict", "of these, strided"}};
    for (const std::string level : data_cache_levels) {
        std::vector<Cell> row{{level}};
        for (const char* part : {"cold", "capacity", "conflict", "strided"})
            if (const Reading* total = run.reading(fmt::format("{}.{}_misses", level, part)); total && total->value)
                row.push_back({format_reading(*total)});
        if (row.size() == table.header.size()) table.rows.push_back(std::move(row));
    }
    const auto total_of = [&](const std::string& event) {
        const Reading* const total = run.reading(event);
        return total != nullptr ? total->value : std::nullopt;
    };
    if (total_of(sharing_misses).value_or(0) == 0) return table;
    table.header.insert(table.header.end() - 1, "sharing");
    table.header.emplace_back("of sharing, false");
    for (std::vector<Cell>& row : table.rows) {
        // Another core serves them, so none misses the last level.
        const std::string& level = row.front().text;
        const std::optional shared = level == "llc" ? 0 : total_of(level + ".sharing_misses");
        const std::optional falsely = total_of(false_sharing_misses);
        row.insert(row.end() - 1, {shared ? format_count(*shared) : "-"});
        row.push_back({shared && falsely ? format_count(std::min(*shared, *falsely)) : "-"});
    }
    return table;
}

Table balance_table(const Run& run) {
    constexpr double notable_imbalance = 0.1;
    Table table{.alignment = "llrrrrl",
                .header = {"where", "event", "minimum", "median", "maximum", "imbalance", "outlier"}};
    const bool has_cycles = std::ranges::count(run.balance, model_cycles, &Balance::event) != 0;
    for (const Balance& balance : run.balance) {
        if (has_cycles && is_time_event(balance.event)) continue;
        const auto cell = [&](double value) {
            return Cell{format_reading({{}, Value::of(value, Quality::counted), balance.event})};
        };
        const Tone tone = balance.imbalance >= notable_imbalance ? Tone::warning : Tone::faint;
        table.rows.push_back({{balance.region.value_or("total")},
                              {balance.event},
                              cell(balance.minimum),
                              cell(balance.median),
                              cell(balance.maximum),
                              {percent(balance.imbalance), tone},
                              {balance.outlier ? fmt::format("rank {}", *balance.outlier) : "", tone}});
    }
    return table;
}

std::vector<Plot> timeline_plots(const Run& run) {
    std::vector<Plot> plots;
    for (const SliceRows& rows : rows_by_slice(run)) {
        if (!rows.slice.time || rows.slice.cpu || rows.slice.socket) continue;
        for (const Amount& amount : rows.amounts()) {
            if (!amount.value->value || amount.name == "elapsed") continue;
            const std::string name{amount.name};
            const std::string title = name + " per interval";
            auto plot = std::ranges::find(plots, title, &Plot::title);
            if (plot == plots.end())
                plot = plots.insert(plot, {.title = title, .x = {"seconds"}, .y = {name}, .series = {{}}});
            plot->series.front().points.push_back({*rows.slice.time, *amount.value->value});
        }
    }
    for (Plot& plot : plots) plot.series.front().points = thinned(plot.series.front().points);
    return plots;
}

}  // namespace countersign::report
