#pragma once

#include <countersign/value.hpp>
#include "vtune_header.hpp"

namespace countersign::vtune {

struct ReportRow {
    std::size_t line = 0;
    Cells cells;
    /// One for each of the header's columns of counts.
    std::vector<Value> values;
};

/// The rows that hold counts. Throws Error for one that does not fit the header.
[[nodiscard]] std::vector<ReportRow> rows_under(const Header& header, const SavedText& file);
/// Empty if there is no such cell.
[[nodiscard]] std::string cell_at(const Cells& cells, std::optional<std::size_t> index);

}  // namespace countersign::vtune
