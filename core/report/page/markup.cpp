#include "markup.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace countersign::report {
namespace {

/// Longer text may wrap.
constexpr std::size_t longest_unbroken_cell = 28;

bool holds_numbers(const Table& table, std::size_t column) {
    return table.alignment[std::min(column, table.alignment.size() - 1)] == 'r';
}

void add_row_markup(std::string& html, const Table& table, const std::vector<Cell>& row, const RowExtras& extras) {
    constexpr std::array tone_classes{"", " strong", " faint", " good", " warning", " bad"};
    std::string hint;
    for (const std::string& line : extras.hint)
        if (!line.empty()) hint += escape_markup(line) + '\n';
    html += hint.empty() ? "<tr>" : "<tr title=\"" + hint + "\">";
    for (std::size_t i = 0; i < row.size(); ++i) {
        html += "<td class=\"";
        html += holds_numbers(table, i) ? "number" : row[i].text.size() > longest_unbroken_cell ? "long" : "text";
        html += tone_classes.at(static_cast<std::size_t>(row[i].tone));
        if (i == 0 && extras.share > 0) html += " bar\" style=\"--share:" + percent(extras.share);
        html += "\">";
        const std::string text = escape_markup(row[i].text);
        html += i == 0 && !extras.target.empty() ? fmt::format(R"(<a href="#{}">{}</a>)", extras.target, text) : text;
        html += "</td>";
    }
    html += "</tr>\n";
}

}  // namespace

std::string table_markup(const Table& table, const std::vector<RowExtras>& extras) {
    if (table.rows.empty()) return {};
    std::string html = "<div class=\"scroll\"><table><thead><tr>";
    for (std::size_t i = 0; i < table.header.size(); ++i)
        html += fmt::format(R"(<th class="{}"><button>{}</button></th>)", holds_numbers(table, i) ? "number" : "text",
                            escape_markup(table.header[i]));
    html += "</tr></thead><tbody>\n";
    const RowExtras none;
    for (std::size_t row = 0; row < table.rows.size(); ++row)
        add_row_markup(html, table, table.rows[row], extras.empty() ? none : extras[row]);
    return html + "</tbody></table></div>\n";
}

}  // namespace countersign::report
