#include "markup.hpp"
#include "report/layout/layout_views.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace countersign::report {
namespace {

/// A row for each cache line, on which each field is as wide as its bytes and as dark as its accesses. The lines that
/// one field fills are drawn as one.
std::string drawing_of(const LayoutView& view) {
    std::string html;
    for (const LayoutRow& row : view.rows) {
        const std::uint64_t end = row.offset + std::max<std::uint64_t>(row.bytes, 1);
        const std::string accesses =
            row.accesses ? ", " + format_count(static_cast<double>(*row.accesses)) + " accesses" : "";
        for (std::uint64_t at = row.offset, next = 0; at < end; at = next) {
            const std::uint64_t column = at % view.line_bytes;
            const std::uint64_t width = std::min(end - at, view.line_bytes - column);
            const std::uint64_t lines = width == view.line_bytes ? (end - at) / view.line_bytes : 1;
            next = at + lines * width;
            html += fmt::format(
                R"(<span class="{0}" style="grid-column:{1}/span {2};--heat:{3:.0f}%" title="{4}: {5} bytes at {6}{7}">{4}{8}</span>)",
                row.accesses ? "field" : "hole", column + 1, width, 100 * row.heat, escape_markup(row.name), row.bytes,
                row.offset, accesses, lines > 1 ? fmt::format(" ({} lines)", lines) : "");
        }
    }
    return fmt::format(R"(<div class="layout" style="--columns:{}">{}</div>)", view.line_bytes, html);
}

}  // namespace

std::string layouts_markup(const Run& run, const Columns& columns) {
    constexpr std::size_t most = 10;
    constexpr double least_share = 0.01;
    std::string html;
    for (const LayoutView& view : layout_views(run, columns, most, least_share))
        html += "<h3>" + escape_markup(view.title) + "</h3>" + drawing_of(view) + table_markup(view.table());
    return html;
}

}  // namespace countersign::report
