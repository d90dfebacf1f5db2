#include <countersign/experiment_report.hpp>
#include <countersign/paths.hpp>
#include <countersign/report.hpp>
#include "report/sharing.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace countersign {

std::string report_csv(const Run& run) {
    if (!run.curves.empty()) return experiment_csv(run);
    if (run.sites.empty()) return to_csv(run);
    const std::vector<std::string> events = recorded_events(run);
    Table table{.header = {"type", "name", "file", "line", "cause", "note"}};
    table.header.insert(table.header.end(), events.begin(), events.end());
    const bool has_layouts = !run.miss_curve.empty() || run.paths.counts.contains(fetched_bytes);
    if (has_layouts) table.header.insert(table.header.end(), {"line_use", "bytes", "blocks", "element_type"});
    const auto number = [](const auto& value) { return Cell{value ? fmt::format("{}", *value) : ""}; };
    const auto add = [&](std::string_view type, const std::string& name, const auto& row, const std::string& note,
                         std::int64_t stride_bytes = 0) {
        const std::optional<MissDiagnosis> why = diagnose(row.counts, run, stride_bytes);
        std::vector<Cell> cells{{std::string{type}},
                                {name},
                                {row.file},
                                {row.line > 0 ? std::to_string(row.line) : ""},
                                {why && !why->level.empty() ? std::string{name_of(why->cause)} : ""},
                                {note}};
        for (const std::string& event : events) cells.push_back({fmt::format("{}", count_of(row.counts, event))});
        cells.push_back(number(row.line_use));
        if constexpr (requires { row.blocks; })
            cells.insert(cells.end(), {number(row.bytes), number(row.blocks), {row.type}});
        cells.resize(table.header.size());
        table.rows.push_back(std::move(cells));
    };
    for (const Site& site : run.sites)
        add("site", site.function + report::thread_of(site), site, "", site.stride_bytes);
    if (!run.paths.rows.empty()) {
        for (const Site& site : own_sites(run, events.at(0)))
            add("own site", site.function + report::thread_of(site), site, report::library_of(site), site.stride_bytes);
        std::map<std::string, Site> functions;
        for (const std::string& event : events)
            for (const auto& [function, count] : inclusive_counts(run, event))
                functions[function].counts[event] = count;
        for (const auto& [function, sum] : functions) add("inclusive", function, sum, "");
    }
    for (const DataObject& object : run.objects) add(name_of(object.kind), object.name, object, "");
    const auto add_note = [&](const char* type, const std::string& note) -> std::vector<Cell>& {
        table.rows.push_back({{type}, {}, {}, {}, {}, {note}});
        table.rows.back().resize(table.header.size());
        return table.rows.back();
    };
    for (const Advice& piece : advise(run))
        std::ranges::copy(
            std::array{Cell{piece.function}, Cell{piece.file}, Cell{piece.line > 0 ? std::to_string(piece.line) : ""},
                       Cell{std::string{name_of(piece.edit)}}},
            add_note("advice", piece.text + "; " + report::gain_of(piece)).begin() + 1);
    for (const report::SharedLineView& view : report::shared_line_views(run))
        add_note("shared", fmt::format("{}, {}: {}; {}", view.data, view.kind, joined(view.uses, "; "), view.advice));
    if (const std::string part = report::part_of(run); !part.empty()) add_note("part", part);
    if (const std::string sampling = report::sampling_of(run); !sampling.empty()) add_note("sampling", sampling);
    for (const std::string& caveat : run.caveats) add_note("caveat", caveat);
    return table.csv();
}

}  // namespace countersign
