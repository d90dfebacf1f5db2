#include <countersign/experiment_report.hpp>
#include <countersign/table.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace countersign {

std::string experiment_csv(const Run& run) {
    const auto is_swept = [](const Finding& finding) { return !finding.parameters.empty(); };
    if (run.curves.empty() && std::ranges::none_of(run.findings, is_swept)) return to_csv(run);

    std::set<std::string> parameters;
    for (const Curve& curve : run.curves) {
        parameters.insert(curve.parameter);
        for (const auto& [name, value] : curve.parameters) parameters.insert(name);
    }
    for (const Finding& finding : run.findings)
        for (const auto& [name, value] : finding.parameters) parameters.insert(name);

    const std::vector<std::string> columns{"kind", "backend", "region",  "name",    "value",      "unit",
                                           "min",  "max",     "repeats", "quality", "confidence", "note"};
    Table table;
    for (const std::string& name : parameters)
        table.header.push_back(std::ranges::count(columns, name) > 0 ? "parameter." + name : name);
    table.header.insert(table.header.end(), columns.begin(), columns.end());
    const auto add_row = [&](Setting setting, std::map<std::string, std::string> cells) {
        std::vector<Cell>& row = table.rows.emplace_back();
        for (const std::string& name : parameters) row.push_back({setting[name]});
        for (const std::string& column : columns) row.push_back({cells[column]});
    };
    const auto cells_of = [](const Value& value) {
        return std::map<std::string, std::string>{{"value", value.value ? fmt::to_string(*value.value) : ""},
                                                  {"quality", std::string{name_of(value.quality)}},
                                                  {"note", value.reason}};
    };

    for (const Curve& curve : run.curves) {
        for (const CurvePoint& point : curve.points) {
            Setting setting = curve.parameters;
            setting[curve.parameter] = point.at;
            auto cells = cells_of(point);
            cells.insert({{"kind", "point"},
                          {"backend", curve.backend},
                          {"region", curve.region.value_or("")},
                          {"name", curve.name},
                          {"unit", curve.unit}});
            if (point.value && !point.samples.empty())
                cells.insert({{"min", fmt::to_string(std::ranges::min(point.samples))},
                              {"max", fmt::to_string(std::ranges::max(point.samples))},
                              {"repeats", std::to_string(point.samples.size())}});
            add_row(std::move(setting), std::move(cells));
        }
    }
    for (const Finding& finding : run.findings) {
        auto cells = cells_of(finding);
        if (finding.value) cells["note"] = finding.note;
        cells.insert({{"kind", "finding"},
                      {"backend", finding.backend},
                      {"name", finding.name},
                      {"unit", finding.unit},
                      {"confidence", std::string{name_of(finding.confidence)}}});
        add_row(finding.parameters, std::move(cells));
    }
    for (const std::string& caveat : run.caveats) add_row({}, {{"kind", "caveat"}, {"note", caveat}});
    return table.csv();
}

}  // namespace countersign
