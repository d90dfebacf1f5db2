#include "perf_row.hpp"
#include "support/text.hpp"

#include <algorithm>

// The output of `perf stat -x`.
namespace countersign::vtune {
namespace {

/// Under `-x,` a decimal comma splits its number in two.
std::string take_split_number(Fields& fields, char separator) {
    std::string number = take(fields);
    if (separator == ',' && all_digits(number) && !fields.empty() && fields[0].size() == 2 && all_digits(fields[0]))
        number += "," + take(fields);
    return number;
}

/// Fills `row` as far as the cells allow, and says whether they make a whole one.
bool read_separated_row(const std::vector<std::string>& cells, char separator, PerfRow& row) {
    Fields fields{std::ranges::find_if_not(cells, &std::string::empty), cells.end()};
    take_prefix(fields, row);
    row.count = take_split_number(fields, separator);
    row.unit = take(fields);
    row.event = take(fields);
    if (row.count.empty() || !is_event_name(row.event) || is_number(row.unit)) return false;
    // The commas in cpu/event=0xd1,umask=0x20/ are not quoted.
    if (std::ranges::count(row.event, '/') == 1)
        for (bool closed = false; !closed && !fields.empty(); row.event += "," + take(fields))
            closed = fields[0].find('/') != std::string::npos;
    if (!fields.empty() && !is_number(fields[0]) && !fields[0].ends_with('%')) {
        const std::string cgroup = take(fields);
        row.part += cgroup;
        if (!cgroup.empty()) row.subject = Subject::cpus;
    }
    // The spread of -r.
    if (fields.size() > 1 && fields[1].ends_with('%') && separator == ',') fields.pop_front();
    if (!fields.empty() && fields[0].ends_with('%')) fields.pop_front();
    row.running_ns = take(fields);
    const bool has_run_time = is_number(row.running_ns);
    if (has_run_time) row.running_percent = take_split_number(fields, separator);
    return is_count(row.count) || (has_run_time && is_number(row.running_percent));
}

/// An event's second derived metric has a line of its own, whose count, unit and event are empty.
bool continues_a_row(const std::vector<std::string>& cells) {
    const auto gap = std::ranges::search_n(cells, 3, std::string{});
    return !gap.empty() && !std::all_of(gap.end(), cells.end(), [](const std::string& cell) { return cell.empty(); });
}

/// A line before the first row that names a later row's event, with as many cells, is no output of the program's.
std::optional<std::size_t> damaged_first_row(const SavedText& file, char separator, const std::vector<PerfRow>& rows) {
    if (rows.front().line == 0) return std::nullopt;
    const std::size_t line = rows.front().line - 1;
    const auto cells = cells_of(file.lines[line], separator);
    if (cells.size() != cells_of(file.lines[line + 1], separator).size()) return std::nullopt;
    const auto is_named = [&](const PerfRow& row) { return std::ranges::count(cells, row.event) > 0; };
    return std::ranges::any_of(rows, is_named) ? std::optional{line} : std::nullopt;
}

}  // namespace

std::vector<PerfRow> perf_separated_rows(const SavedText& file) {
    for (const char separator : cell_separators) {
        std::vector<PerfRow> rows;
        std::optional<std::size_t> unreadable;
        for (std::size_t line = 0; line < file.lines.size(); ++line) {
            const std::string_view text = trimmed(file.lines[line]);
            const bool is_spreadsheet_error =
                text.starts_with('#') && text.substr(0, text.find(separator)).ends_with('!');
            if ((text.starts_with('#') && !is_spreadsheet_error) || text.find(separator) == std::string_view::npos)
                continue;
            const auto cells = cells_of(file.lines[line], separator);
            // The program's own output comes before perf's, and may begin with a number too.
            if (PerfRow row{.line = line}; read_separated_row(cells, separator, row))
                rows.push_back(std::move(row));
            else if (!unreadable &&
                     (is_spreadsheet_error ||
                      (!rows.empty() && (row.has_prefix() || is_count(cells[0])) && !continues_a_row(cells))))
                unreadable = line;
        }
        if (rows.empty()) continue;
        if (!unreadable) unreadable = damaged_first_row(file, separator, rows);
        if (unreadable)
            throw file.error(*unreadable,
                             "expected a count, a unit and an event, as 'perf stat -x' writes them; "
                             "remove the line, or save the output again");
        return rows;
    }
    return {};
}

}  // namespace countersign::vtune
