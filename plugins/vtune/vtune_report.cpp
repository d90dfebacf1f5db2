#include "readers.hpp"
#include "support/text.hpp"
#include "vtune_rows.hpp"

#include <algorithm>
#include <map>
#include <set>

// From the rows of a VTune report to the counts of each function and core type, and their totals.
namespace countersign::vtune {
namespace {

void add_value(Value& sum, const Value& part) {
    if (sum.value) sum = part.value ? Value::of(*sum.value + *part.value, Quality::counted) : part;
}

void add_values(std::vector<Value>& sums, const std::vector<Value>& values) {
    sums.resize(values.size(), Value::of(0, Quality::counted));
    for (std::size_t i = 0; i < values.size(); ++i) add_value(sums[i], values[i]);
}

/// Empty if the row names no core type, or "[Unknown]".
std::string pmu_in(const ReportRow& row, const Header& header) {
    return pmu_of_core_type(cell_at(row.cells, header.core_type));
}

/// The sums of some rows, in all and on each core type.
struct RowSums {
    std::vector<Value> whole;
    std::map<std::string, std::vector<Value>> by_pmu;

    void add(const ReportRow& row, const Header& header) {
        add_values(whole, row.values);
        if (const std::string pmu = pmu_in(row, header); !pmu.empty()) add_values(by_pmu[pmu], row.values);
    }

    /// Lists one column for each core type, and as a whole if they do not account for all of it.
    void list(std::size_t column, const std::string& event, const std::optional<std::string>& region,
              std::vector<SavedCount>& counts) const {
        const bool names_its_type = event.find('/') != std::string::npos;
        Value typed = Value::of(0, Quality::counted);
        for (const auto& [pmu, values] : by_pmu) add_value(typed, values[column]);
        if (by_pmu.empty() || names_its_type || typed.value != whole[column].value)
            counts.push_back({event, region, whole[column]});
        if (names_its_type) return;
        for (const auto& [pmu, values] : by_pmu) counts.push_back({on_core_type(pmu, event), region, values[column]});
    }
};

/// Removes a row of totals that someone added, and returns its counts. A function may be called "total" too, so the
/// numbers decide: they are the sum of the rest or, in a row without a module, at least that.
std::optional<std::vector<Value>> take_totals(std::vector<ReportRow>& rows, const Header& header) {
    const auto sum_without = [&](const ReportRow* left_out) {
        std::vector<Value> sums;
        for (const ReportRow& row : rows)
            if (&row != left_out) add_values(sums, row.values);
        return sums;
    };
    for (const auto row : {rows.begin(), rows.end() - 1}) {
        const std::string label = cell_at(row->cells, header.label);
        if (!pmu_in(*row, header).empty() && label.empty()) continue;
        if (!is_one_of(label, {"", "total", "totals", "total:", "[total]", "grand total", "sum"})) continue;
        const auto rest = sum_without(&*row);
        const bool may_exceed =
            cell_at(row->cells, header.module).empty() && label != "total" && label != "sum" && !label.empty();
        const auto covers = [&](const Value& own, const Value& sum) {
            return !sum.value || own.value == sum.value || (may_exceed && own.value > sum.value);
        };
        if (!rest.empty() && !std::ranges::equal(row->values, rest, covers)) continue;
        auto totals = row->values;
        rows.erase(row);
        return totals;
    }
    return std::nullopt;
}

std::vector<SavedCount> counts_by_function(std::vector<ReportRow> rows, const Header& header) {
    const std::optional<std::vector<Value>> stated_totals = take_totals(rows, header);
    RowSums totals;
    std::map<std::string, std::set<std::string>> modules;
    for (const ReportRow& row : rows) {
        totals.add(row, header);
        modules[cell_at(row.cells, header.label)].insert(cell_at(row.cells, header.module));
    }
    if (stated_totals) totals.whole = *stated_totals;

    // A function has no row for a core type on which it never ran.
    RowSums zeros;
    for (const auto& [pmu, values] : totals.by_pmu)
        zeros.by_pmu[pmu].assign(values.size(), Value::of(0, Quality::counted));
    std::vector<std::string> order;
    std::map<std::string, RowSums> functions;
    for (const ReportRow& row : rows) {
        std::string name = cell_at(row.cells, header.label);
        if (name.empty()) continue;
        if (modules[name].size() > 1) name += " (" + cell_at(row.cells, header.module) + ")";
        const auto [function, is_new] = functions.try_emplace(name, zeros);
        if (is_new) order.push_back(name);
        function->second.add(row, header);
    }

    std::vector<SavedCount> counts;
    const auto list = [&](const RowSums& sums, const std::optional<std::string>& region) {
        for (std::size_t i = 0; i < header.columns.size(); ++i) sums.list(i, header.columns[i].event, region, counts);
    };
    list(totals, std::nullopt);
    for (const std::string& name : order) list(functions[name], name);
    return counts;
}

std::vector<SavedCount> counts_by_event(std::vector<ReportRow> rows, const Header& header, const SavedText& file) {
    std::map<std::pair<std::string, std::string>, const ReportRow*> first_rows;
    std::vector<std::string> order;
    std::map<std::string, RowSums> events;
    for (ReportRow& row : rows) {
        const std::string event = cell_at(row.cells, header.label);
        if (is_one_of(event, {"", "total"})) continue;
        const auto [first, is_first] = first_rows.try_emplace({event, cell_at(row.cells, header.core_type)}, &row);
        if (!is_first && first->second->values.front().value == row.values.front().value) continue;
        // The two may be parts of the count, from two core types, or each the whole of it.
        if (!is_first)
            row.values.front() = Value::missing({file.place(row.line) + " has a second count for it",
                                                 "remove one row, or save the report with its Core Type column"});
        if (!events.contains(event)) order.push_back(event);
        events[event].add(row, header);
    }
    std::vector<SavedCount> counts;
    for (const std::string& event : order) events[event].list(0, event, std::nullopt, counts);
    return counts;
}

}  // namespace

std::vector<SavedCount> read_vtune_report(const SavedText& file) {
    std::optional<std::size_t> sample_counts;
    for (std::size_t line = 0; line < file.lines.size(); ++line) {
        const auto header = header_at(file, line);
        if (!header) {
            if (lower_case(file.lines[line]).find("event sample count") != std::string::npos) sample_counts = line;
            continue;
        }
        auto rows = rows_under(*header, file);
        if (rows.empty()) throw file.error(line, "the report has a header but no rows; save it again");
        return header->lists_events() ? counts_by_event(std::move(rows), *header, file)
                                      : counts_by_function(std::move(rows), *header);
    }
    if (sample_counts)
        throw file.error(*sample_counts,
                         "these are sample counts, which each event scales differently; save the "
                         "report with the 'Hardware Event Count' columns");
    return {};
}

}  // namespace countersign::vtune
