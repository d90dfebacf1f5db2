#pragma once

#include "report/views.hpp"

/// The parts of the page. All text from a run goes through `escape_markup`.
namespace countersign::report {

/// What a row of a table has besides its cells.
struct RowExtras {
    /// Drawn as a bar behind the first cell, if above 0.
    double share = 0;
    /// Lines shown when the pointer rests on the row.
    std::vector<std::string> hint;
    /// The id of the source line that the first cell links to, if any.
    std::string target;
};

/// Sortable by any column. `extras` is empty, or has one entry per row.
[[nodiscard]] std::string table_markup(const Table& table, const std::vector<RowExtras>& extras = {});

struct PageSection {
    std::string title;
    /// Markup; a section without any is left out.
    std::string body;
};

/// The fields of the heaviest objects, drawn on their cache lines.
[[nodiscard]] std::string layouts_markup(const Run& run, const Columns& columns);

/// The advice, the leading sites, the tables of sites, functions and objects, the layouts, the miss curve and the
/// annotated source.
[[nodiscard]] std::vector<PageSection> hotspot_sections(const Run& run, const std::string& ranking);

}  // namespace countersign::report
