#include "functions.hpp"

#include <countersign/paths.hpp>

#include <algorithm>
#include <unordered_map>

namespace countersign::report {

Counts FunctionView::counts() const {
    Counts sum;
    for (const Site* site : sites) add_counts(sum, site->counts);
    return sum;
}

std::vector<FunctionView> functions_of(const Run& run, const Columns& columns) {
    std::vector<FunctionView> functions;
    std::unordered_map<std::string_view, std::size_t> indexes;
    const auto function_named = [&](std::string_view name) -> FunctionView& {
        const auto [known, is_new] = indexes.try_emplace(name, functions.size());
        return is_new ? functions.emplace_back(FunctionView{name}) : functions[known->second];
    };
    for (const Site& site : run.sites) {
        FunctionView& function = function_named(site.function);
        function.sites.push_back(&site);
        function.share += columns.share_of(site.counts);
    }
    const std::map<std::string, double> inclusive = inclusive_counts(run, columns.ranking());
    for (const CallFrame& frame : run.paths.frames) {
        // It has no sites of its own.
        if (frame.is_library && frame.is_inlined) continue;
        FunctionView& function = function_named(frame.function);
        function.is_library = frame.is_library;
        if (!function.inclusive_share) function.inclusive_share = columns.share_of(inclusive.at(frame.function));
    }
    std::ranges::stable_sort(functions, std::greater{},
                             [](const FunctionView& of) { return of.inclusive_share.value_or(of.share); });
    return functions;
}

Table functions_table(const Run& run, const Columns& columns) {
    Table table = columns.table({"function"});
    if (run.paths.rows.empty()) return table;
    table.header.front() = "self";
    table.header.insert(table.header.begin(), "inclusive");
    table.alignment.insert(0, "r");
    return table;
}

std::vector<Cell> cells_of(const FunctionView& function, const Columns& columns) {
    std::vector<Cell> cells = columns.cells(function.counts(), {{short_function(function.name)}});
    if (function.inclusive_share) cells.insert(cells.begin(), {percent(*function.inclusive_share), Tone::heading});
    return cells;
}

}  // namespace countersign::report
