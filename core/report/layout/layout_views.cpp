#include "layout_views.hpp"

#include "sizes.hpp"
#include "support/lists.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace countersign::report {
namespace {

constexpr std::size_t most_layout_rows = 24;

std::string bytes_text(std::optional<std::uint64_t> bytes) {
    return bytes ? format_bytes(static_cast<double>(*bytes)) : "";
}

std::string type_text(const DataObject& object) {
    const std::string type = short_type(object.type);
    return object.node && !type.empty() ? object.node->container + " of " + type : type;
}

/// Joins cold neighbours, so that a type with hundreds of members takes one screen.
void join_cold_rows(std::vector<LayoutRow>& rows) {
    if (rows.size() <= most_layout_rows) return;
    std::vector heats = mapped(rows, &LayoutRow::heat);
    std::ranges::nth_element(heats, heats.begin() + most_layout_rows / 2, std::greater{});
    const double warm = heats[most_layout_rows / 2];
    const auto is_warm = [&](const LayoutRow& row) { return row.heat > warm; };
    std::vector<LayoutRow> kept;
    for (auto row = rows.begin(), end = row; row != rows.end(); row = end) {
        end = is_warm(*row) ? row + 1 : std::find_if(row, rows.end(), is_warm);
        LayoutRow& sum = kept.emplace_back(*row);
        for (auto next = row + 1; next != end; ++next) {
            sum.bytes += next->bytes;
            sum.accesses = sum.accesses.value_or(0) + next->accesses.value_or(0);
            sum.heat = std::max(sum.heat, next->heat);
        }
        if (end - row > 1) sum.name += fmt::format(" and {} more", end - row - 1);
    }
    rows = std::move(kept);
}

LayoutView view_of(const DataObject& object, std::uint64_t line_bytes) {
    const std::uint64_t size = object.element_bytes.value_or(0);
    const std::uint64_t base = object.node ? object.node->offset : 0;
    LayoutView view{object.type.empty()
                        ? fmt::format("every {} bytes of {}", size, short_function(object.name))
                        : fmt::format("{}, {} bytes, in {}", type_text(object), object.node ? object.node->bytes : size,
                                      short_function(object.name)),
                    line_bytes};
    if (object.node && base != 0) view.rows.push_back({"(the container's own)", 0, base, object.node->accesses});
    std::uint64_t covered = 0;
    const auto add_gap_to = [&](std::uint64_t offset) {
        if (offset > covered)
            view.rows.push_back({object.type.empty() ? "(unused)" : "(hole)", base + covered, offset - covered});
    };
    for (const ObjectField& field : object.element_fields) {
        add_gap_to(field.offset);
        view.rows.push_back({field.name, base + field.offset, field.bytes, field.accesses});
        covered = field.offset + field.bytes;
    }
    add_gap_to(size);
    const auto most = static_cast<double>(std::ranges::max(view.rows, {}, &LayoutRow::accesses).accesses.value_or(0));
    for (LayoutRow& row : view.rows) row.heat = static_cast<double>(row.accesses.value_or(0)) / std::max(most, 1.0);
    join_cold_rows(view.rows);
    return view;
}

Plot::Series series_of(std::string name, const MissCurve& curve, const MissCurve& sizes) {
    return {std::move(name), mapped(sizes, [&](const MissPoint& size) {
                const auto bytes = static_cast<double>(size.bytes);
                return Plot::Point{bytes, misses_at(curve, bytes)};
            })};
}

}  // namespace

Table LayoutView::table() const {
    constexpr double bar_columns = 20;
    Table table{.alignment = "rrrrl", .header = {"line", "offset", "bytes", "accesses", "", "field"}};
    std::string last_lines;
    for (const LayoutRow& row : rows) {
        const std::uint64_t first = row.offset / line_bytes;
        const std::uint64_t last = (row.offset + std::max<std::uint64_t>(row.bytes, 1) - 1) / line_bytes;
        const std::string lines = first == last ? std::to_string(first) : fmt::format("{}-{}", first, last);
        const Tone tone = row.accesses.value_or(0) == 0 ? Tone::faint : Tone::plain;
        table.rows.push_back(
            {{std::exchange(last_lines, lines) != lines ? lines : "", Tone::heading},
             {std::to_string(row.offset), tone},
             {row.bytes != 0 ? std::to_string(row.bytes) : "rest", tone},
             {row.accesses ? format_count(static_cast<double>(*row.accesses)) : "", tone},
             {std::string(static_cast<std::size_t>(std::lround(row.heat * bar_columns)), '#'), Tone::warning},
             {row.name, tone}});
    }
    return table;
}

std::vector<LayoutView> layout_views(const Run& run, const Columns& columns, std::size_t most, double least_share) {
    std::vector<LayoutView> views;
    std::set<std::string> types;
    for (const DataObject& object : run.objects) {
        if (views.size() == most || columns.share_of(object.counts) < least_share) break;
        if (object.element_fields.empty() || (!object.type.empty() && !types.insert(type_text(object)).second))
            continue;
        LayoutView view = view_of(object, std::max(run.machine.caches.l1d.value_or(CacheGeometry{}).line_bytes, 1U));
        // Equal parts without names are an unrolled loop's.
        const bool is_even = object.type.empty() && std::ranges::min(view.rows, {}, &LayoutRow::heat).heat > 0.9;
        if (view.rows.size() > 1 && !is_even) views.push_back(std::move(view));
    }
    return views;
}

Table objects_table(const Columns& columns, const std::vector<const DataObject*>& objects) {
    const bool has_sizes = std::ranges::any_of(objects, [](const DataObject* of) { return of->bytes.has_value(); });
    Table table = columns.table({"object"});
    if (has_sizes) {
        table.alignment.resize(table.header.size(), 'l');
        table.alignment += "rrrl";
        table.header.insert(table.header.end(), {"size", "blocks", "working set", "type"});
    }
    for (const DataObject* object : objects) {
        const bool has_definition = object->kind == ObjectKind::global && object->line > 0;
        const std::string place = has_definition ? " (" + short_place(object->file, object->line) + ')' : "";
        std::vector<Cell> more{{short_function(object->name) + place}};
        if (has_sizes)
            more.insert(more.end(), {{bytes_text(object->bytes)},
                                     {object->blocks ? format_count(static_cast<double>(*object->blocks)) : ""},
                                     {bytes_text(working_set_bytes(object->miss_curve))},
                                     {type_text(*object)}});
        table.rows.push_back(columns.cells(object->counts, more));
    }
    return table;
}

std::vector<DataObject> rest_of_data(const Run& run, const Columns& columns,
                                     const std::vector<const DataObject*>& listed) {
    const std::set<const DataObject*> is_listed{listed.begin(), listed.end()};
    const std::size_t more = run.objects.size() - listed.size();
    DataObject others{
        {fmt::format("{} other object{}", format_count(static_cast<double>(more)), more == 1 ? "" : "s")}};
    DataObject none{{"code, and unnamed memory"}, {}, columns.totals()};
    for (const DataObject& object : run.objects) {
        if (!is_listed.contains(&object)) add_counts(others.counts, object.counts);
        take_counts(none.counts, object.counts);
    }
    std::vector rest{others, none};
    std::erase_if(rest, [&](const DataObject& of) { return columns.share_of(of.counts) < least_shown_share; });
    return rest;
}

std::optional<Plot> miss_curve_plot(const Run& run, const Columns& columns, std::size_t most_objects) {
    constexpr double least_share = 0.05;
    const std::optional<std::uint64_t> working_set = working_set_bytes(run.miss_curve);
    if (!working_set) return std::nullopt;
    Plot plot{.title = "Miss curve, with a working set of " + bytes_text(working_set),
              .x = {.title = "size of a fully associative cache", .logarithmic = true, .bytes = true},
              .y = {"misses"},
              .series = {series_of("all data", run.miss_curve, run.miss_curve)}};
    for (const DataObject& object : run.objects) {
        if (plot.series.size() > most_objects || columns.share_of(object.counts) < least_share) break;
        // It would hide the curve of all data.
        const bool is_all = misses_at(object.miss_curve, 0) > 0.95 * misses_at(run.miss_curve, 0);
        if (is_all) plot.series.front().name += ", nearly all of it " + short_function(object.name);
        if (!is_all && !object.miss_curve.empty())
            plot.series.push_back(series_of(short_function(object.name), object.miss_curve, run.miss_curve));
    }
    const Caches& caches = run.machine.caches;
    for (const auto& [name, cache] : {std::pair{"l1d", caches.l1d}, {"l2", caches.l2}, {"llc", caches.llc}})
        if (cache) plot.marks.push_back({static_cast<double>(cache->size_bytes), name});
    return plot;
}

}  // namespace countersign::report
