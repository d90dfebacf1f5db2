#include "support/text.hpp"
#include "scale.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <string_view>

#include <fmt/format.h>

namespace countersign {
namespace {

constexpr std::string_view series_symbols = "*o+x#@%&=~";
constexpr std::size_t chart_rows = 17;

char symbol_of(std::size_t series) { return series_symbols[series % series_symbols.size()]; }

class Canvas {
public:
    Canvas(const plot::Layout& layout, std::size_t width)
        : layout_{layout}, width_{width}, rows_(chart_rows, std::string(width, ' ')) {}

    [[nodiscard]] std::size_t column_of(double x) const { return cell(layout_.x.position(x), width_); }
    [[nodiscard]] std::size_t row_of(double y) const { return cell(1 - layout_.y.position(y), chart_rows); }
    [[nodiscard]] const std::string& row(std::size_t index) const { return rows_[index]; }

    void draw_mark(double x) {
        for (std::string& line : rows_) line[column_of(x)] = ':';
    }

    void connect(const Plot::Point& from, const Plot::Point& to) {
        const std::size_t first = column_of(from.x);
        const std::size_t last = column_of(to.x);
        for (std::size_t column = first + 1; column < last; ++column) {
            const double share = static_cast<double>(column - first) / static_cast<double>(last - first);
            const double height = std::lerp(layout_.y.position(from.y), layout_.y.position(to.y), share);
            rows_[cell(1 - height, chart_rows)][column] = '.';
        }
    }

    void draw_point(const Plot::Point& point, char symbol) { rows_[row_of(point.y)][column_of(point.x)] = symbol; }

private:
    static std::size_t cell(double share, std::size_t cells) {
        return static_cast<std::size_t>(std::lround(share * static_cast<double>(cells - 1)));
    }

    const plot::Layout& layout_;
    std::size_t width_;
    std::vector<std::string> rows_;
};

/// Centres `label` on `column` of a line that is written from left to right, unless that place is taken.
bool place_label(std::string& line, std::size_t column, const std::string& label) {
    const std::size_t start = column - std::min(column, label.size() / 2);
    if (!line.empty() && start <= line.size()) return false;
    line.resize(start, ' ');
    line += label;
    return true;
}

std::string mark_labels(std::vector<Plot::Mark> marks, const Canvas& canvas, std::size_t margin) {
    std::ranges::sort(marks, {}, &Plot::Mark::x);
    std::string text;
    while (!marks.empty()) {
        std::string line;
        std::erase_if(marks, [&](const Plot::Mark& mark) {
            return place_label(line, margin + canvas.column_of(mark.x), printable(mark.label));
        });
        text += line + '\n';
    }
    return text;
}

}  // namespace

std::string draw_text(const Plot& plot, std::size_t columns) {
    const std::size_t width = std::clamp<std::size_t>(columns, 40, 400) - 14;
    const plot::Layout layout = plot::lay_out(plot, width / 7, 7);
    Canvas canvas{layout, width};
    for (const Plot::Mark& mark : layout.marks) canvas.draw_mark(mark.x);
    for (const Plot::Series& series : layout.series)
        for (std::size_t index = 1; index < series.points.size() && plot.x.categories.empty(); ++index)
            canvas.connect(series.points[index - 1], series.points[index]);
    for (std::size_t index = layout.series.size(); index-- > 0;)
        for (const Plot::Point& point : layout.series[index].points) canvas.draw_point(point, symbol_of(index));

    std::vector<std::string> y_labels(chart_rows);
    for (const plot::Tick& tick : layout.y.ticks()) y_labels[canvas.row_of(tick.value)] = printable(tick.label);
    const std::size_t label_width = std::ranges::max(y_labels, {}, &std::string::size).size() + 1;
    const std::size_t margin = label_width + 2;

    std::string text = printable(plot.title);
    const auto out = std::back_inserter(text);
    if (!plot.y.title.empty()) fmt::format_to(out, "{}({})", text.empty() ? "" : " ", printable(plot.y.title));
    text += '\n' + mark_labels(layout.marks, canvas, margin);
    for (std::size_t index = 0; index < chart_rows; ++index) {
        const std::string& row = canvas.row(index);
        fmt::format_to(out, "{:>{}} |{}\n", y_labels[index], label_width, row.substr(0, row.find_last_not_of(' ') + 1));
    }
    std::string axis(width, '-');
    std::string x_labels;
    for (const plot::Tick& tick : layout.x.ticks())
        if (place_label(x_labels, margin + canvas.column_of(tick.value), printable(tick.label)))
            axis[canvas.column_of(tick.value)] = '+';
    fmt::format_to(out, "{:>{}}{}\n{}\n", '+', margin, axis, x_labels);
    std::string x_title;
    place_label(x_title, margin + (width / 2), printable(plot.x.title));
    if (!plot.x.title.empty()) text += x_title + '\n';
    for (std::size_t index = 0; index < layout.series.size(); ++index)
        if (!layout.series[index].name.empty())
            fmt::format_to(out, "{:>{}} {}\n", symbol_of(index), margin + 1, printable(layout.series[index].name));
    return text;
}

}  // namespace countersign
