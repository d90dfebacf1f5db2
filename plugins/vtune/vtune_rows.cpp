#include "vtune_rows.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace countersign::vtune {
namespace {

// Each row becomes a region with all the readings and metrics, which take some 20 KB.
constexpr std::size_t most_report_rows = 100'000;
constexpr std::size_t most_report_counts = 5'000'000;

/// Puts "std::map<int, int>::at" together again, which some versions leave unquoted.
Cells with_names_rejoined(const Cells& cells, char separator) {
    Cells whole;
    int depth = 0;
    for (const std::string& cell : cells) {
        if (depth > 0)
            whole.back() += separator + (" " + cell);
        else
            whole.push_back(cell);
        for (const char letter : cell) depth += (letter == '<' || letter == '(') - (letter == '>' || letter == ')');
        depth = std::max(depth, 0);
    }
    return whole;
}

/// The cells of the row that starts on `line`, which moves on if a quoted cell holds a line break.
Cells cells_from(std::size_t& line, const Header& header, const SavedText& file) {
    constexpr std::size_t most_lines_in_a_row = 8;
    Cells cells = header.split_row(file.lines[line]);
    if (header.separator == 0 || cells.size() >= header.cells.size()) return cells;
    std::string text{file.lines[line]};
    const auto is_open = [&] { return std::ranges::count(text, '"') % 2 == 1; };
    for (std::size_t next = line + 1; is_open() && next < std::min(file.lines.size(), line + most_lines_in_a_row);
         ++next) {
        text += ' ' + std::string{file.lines[next]};
        if (Cells whole = header.split_row(text); whole.size() == header.cells.size()) {
            line = next;
            return whole;
        }
    }
    return cells;
}

/// Tells a row whose counts are all missing from a blank row, a remark or a row of units.
bool is_data_row(const Cells& cells, const Header& header) {
    const std::string label = cell_at(cells, header.label);
    const auto is_filled = [&](const EventColumn& column) {
        const std::string cell = cell_at(cells, column.index);
        return label.empty() ? std::ranges::any_of(cell, is_digit) : !cell.empty();
    };
    if (std::ranges::any_of(header.columns, is_filled)) return true;
    if (header.lists_events()) return is_native_name(label);
    return !label.empty() && header.module != header.label && !cell_at(cells, header.module).empty();
}

/// How far a row is indented, if the report is a tree such as "Function / Call Stack"; otherwise 0.
std::size_t depth_of(std::string_view text, const Header& header) {
    if (header.label != 0 || header.cells.front().find('/') == std::string::npos) return 0;
    if (text.starts_with('"')) text.remove_prefix(1);
    return std::min(text.find_first_not_of(' '), text.size());
}

void read_values(std::vector<ReportRow>& rows, const Header& header, const SavedText& file) {
    Numbers numbers{file};
    for (const ReportRow& row : rows) {
        for (const EventColumn& column : header.columns)
            numbers.observe(row.cells[column.index], row.line, Numbers::Role::count);
        for (std::size_t i = 0; i < row.cells.size(); ++i)
            if (i != header.label && i != header.module) numbers.observe(row.cells[i], row.line, Numbers::Role::other);
    }
    for (ReportRow& row : rows)
        for (const EventColumn& column : header.columns) {
            const std::string& cell = row.cells[column.index];
            if (is_one_of(cell, {"", "-", "n/a", "<not counted>", "<not supported>"}))
                row.values.push_back(
                    Value::missing({file.place(row.line) + " has no count for it", "collect it again"}));
            else
                row.values.push_back(Value::of(numbers.read(cell, row.line) * column.scale, Quality::counted));
        }
}

}  // namespace

std::string cell_at(const Cells& cells, std::optional<std::size_t> index) {
    return index && *index < cells.size() ? cells[*index] : std::string{};
}

std::vector<ReportRow> rows_under(const Header& header, const SavedText& file) {
    std::vector<ReportRow> rows;
    std::optional<std::size_t> top_depth;
    for (std::size_t line = header.line + 1; line < file.lines.size(); ++line) {
        const std::size_t depth = depth_of(file.lines[line], header);
        Cells cells = cells_from(line, header, file);
        if (cells == header.cells) continue;
        if (!is_data_row(cells, header)) {
            // In a summary, the title of the next section ends the table of events.
            const bool is_title = cell_at(cells, header.label).find(' ') != std::string::npos;
            if (header.lists_events() && is_title && !rows.empty()) break;
            continue;
        }
        // An expanded row's children divide its counts among them.
        if (top_depth && depth > *top_depth) continue;
        top_depth = depth;
        if (cells.size() > header.cells.size()) cells = with_names_rejoined(cells, header.separator);
        const bool has_extra = cells.size() > header.cells.size() &&
                               (!cells.back().empty() || (!rows.empty() && rows.back().cells.size() != cells.size()));
        if (has_extra || cells.size() <= header.columns.back().index)
            throw file.error(line, fmt::format("this row has {} cells where the header has {}; if a cell holds the "
                                               "separator, save the report with '-csv-delimiter tab'",
                                               cells.size(), header.cells.size()));
        if (rows.size() >= std::min(most_report_rows, most_report_counts / header.columns.size()))
            throw file.error(line, fmt::format("the report has more than {} rows or {} counts; save it with '-group-by "
                                               "module', or with fewer events",
                                               most_report_rows, most_report_counts));
        rows.push_back({.line = line, .cells = std::move(cells)});
    }
    read_values(rows, header, file);
    return rows;
}

}  // namespace countersign::vtune
