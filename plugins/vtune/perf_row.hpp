#pragma once

#include "numbers.hpp"

#include <deque>

// What the readers of perf's three formats share.
namespace countersign::vtune {

/// What perf's counters followed. Only the text format's heading and some prefixes say.
enum class Subject : std::uint8_t { unknown, task, cpus };

/// One count as `perf stat` printed it.
struct PerfRow {
    std::size_t line = 0;
    /// The end of the interval under `-I`.
    std::string interval;
    /// The CPU, core, socket, thread or cgroup that it covers; empty for all.
    std::string part;
    std::string count;
    std::string unit;
    std::string event;
    /// Empty if the counter ran all the time.
    std::string running_percent;
    /// Empty in the text format.
    std::string running_ns;
    Subject subject = Subject::unknown;

    [[nodiscard]] bool has_prefix() const { return !interval.empty() || !part.empty(); }
};

/// The event of the row that ends the text format.
inline constexpr std::string_view elapsed_footer = "seconds time elapsed";
/// Some versions print "cycles [cpu_atom]" for "cpu_atom/cycles/".
inline constexpr std::string_view core_type_suffix = "[cpu_";

/// Each gives nothing for a file of another format.
[[nodiscard]] std::vector<PerfRow> perf_json_rows(const SavedText& file);
[[nodiscard]] std::vector<PerfRow> perf_separated_rows(const SavedText& file);
/// Shows `numbers` the derived metrics too, which may be all that settles the locale.
[[nodiscard]] std::vector<PerfRow> perf_text_rows(const SavedText& file, Numbers& numbers);
[[nodiscard]] bool has_perf_heading(const SavedText& file);
/// Nothing if `line` is not the text format's heading.
[[nodiscard]] std::optional<Subject> subject_in_heading(std::string_view line);

/// A line's words or cells.
using Fields = std::deque<std::string>;

/// Removes the first field; empty if there is none.
std::string take(Fields& fields);
/// Moves what stands before the count into `row`: an interval's end, then a CPU, a thread or a group of CPUs.
void take_prefix(Fields& fields, PerfRow& row);
/// "<not counted>" or "<not supported>".
[[nodiscard]] bool is_gap(const std::string& text);
[[nodiscard]] bool is_count(const std::string& text);
[[nodiscard]] bool is_event_name(const std::string& text);

}  // namespace countersign::vtune
