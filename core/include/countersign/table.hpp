#pragma once

#include <countersign/run.hpp>

#include <string>
#include <vector>

namespace countersign {

enum class Tone : std::uint8_t { plain, heading, faint, good, warning, bad };

/// `text` made printable and, if `colour`, wrapped in the terminal's codes for `tone`.
[[nodiscard]] COUNTERSIGN_API std::string toned(std::string_view text, Tone tone, bool colour = true);

struct Cell {
    std::string text;
    Tone tone = Tone::plain;
};

/// Rows of text in columns: the one way that reports lay out tables.
struct COUNTERSIGN_API Table {
    /// One letter per column, 'l' or 'r'. Further columns are aligned like the last.
    std::string alignment = "l";
    /// Left out if empty.
    std::vector<std::string> header;
    /// A row of one cell is a heading that spans the table, and an empty row is a blank line.
    std::vector<std::vector<Cell>> rows;

    [[nodiscard]] std::string text(bool colour = true) const;
    /// The next two leave out headings and blank lines.
    [[nodiscard]] std::string csv() const;
    /// An array of objects, keyed by the header.
    [[nodiscard]] std::string json() const;
};

/// 1234567 as "1,234,567", whatever the locale.
[[nodiscard]] COUNTERSIGN_API std::string format_count(double count);
/// A percentage for a rate or an impact, and otherwise a few significant digits.
[[nodiscard]] COUNTERSIGN_API std::string format_metric(double value, MetricKind kind);
/// A count, or a time for the events that are measured in ns; "-" if unavailable.
[[nodiscard]] COUNTERSIGN_API std::string format_reading(const Reading& reading);
/// The quality's name in its tone, with the running share of a scaled value.
[[nodiscard]] COUNTERSIGN_API Cell quality_cell(const Value& value);

/// `stat`'s report: the command, readings and metrics by cache level, regions, and then `caveats_text`.
[[nodiscard]] COUNTERSIGN_API std::string stat_table(const Run& run, bool colour = true);
/// Each backend's values side by side with their spread, the verdicts with their reasons, and the caveats.
[[nodiscard]] COUNTERSIGN_API std::string crosscheck_table(const Run& run, bool colour);
/// The totals as `stat` shows them, then the metrics of the `most_functions` functions with the most cycles.
[[nodiscard]] COUNTERSIGN_API std::string eval_table(const Run& run, bool colour, std::size_t most_functions = 20);
/// One line per interval of a timeline, with a column per event and metric.
[[nodiscard]] COUNTERSIGN_API std::string interval_lines(const Run& run, bool with_header, bool colour);
/// The run's caveats, a line each. Every report prints them.
[[nodiscard]] COUNTERSIGN_API std::string caveats_text(const Run& run, bool colour = true);
/// One row per reading, metric, region, finding, verdict and caveat.
[[nodiscard]] COUNTERSIGN_API std::string to_csv(const Run& run, bool with_header = true);

}  // namespace countersign
