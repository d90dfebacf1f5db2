#include "perf_core_types.hpp"
#include "readers.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

// From the rows of any of perf's formats to one total per event.
namespace countersign::vtune {
namespace {

double nanoseconds_per_unit(const PerfRow& row, double count, const SavedText& file) {
    static const std::map<std::string, double> units{{"seconds", 1e9}, {"msec", 1e6}, {"ms", 1e6}, {"us", 1e3}};
    if (const auto found = units.find(lower_case(row.unit)); found != units.end()) return found->second;
    // Old versions print the clocks in milliseconds, with decimals and without a unit.
    const bool is_clock = row.event.starts_with("task-clock") || row.event.starts_with("cpu-clock");
    if (is_clock && !row.unit.empty() && lower_case(row.unit) != "ns")
        throw file.error(row.line, "'" + row.unit + "' is no unit of time; write msec, as perf does");
    return is_clock && row.unit.empty() && count != std::floor(count) ? 1e6 : 1;
}

void spell_core_type_as_prefix(std::string& event) {
    const std::size_t open = event.find(core_type_suffix);
    if (open == std::string::npos || !event.ends_with(']')) return;
    const std::string name{trimmed(std::string_view{event}.substr(0, open))};
    event = event.substr(open + 1, event.size() - open - 2) + '/' + name + '/';
}

PerfCount count_in(const PerfRow& row, const SavedText& file, const Numbers& numbers) {
    PerfCount count{.row = &row, .subject = row.subject};
    if (!row.running_percent.empty()) count.share = std::min(numbers.read(row.running_percent, row.line) / 100, 1.0);
    if (all_digits(row.running_ns)) count.running_ns = numbers.read(row.running_ns, row.line);
    if (is_gap(row.count)) {
        count.is_supported = lower_case(row.count) == "<not counted>";
        count.value = Value::missing({"perf reported " + lower_case(row.count) + " (" + file.place(row.line) + ")",
                                      count.is_supported ? "count fewer events at once, or for longer"
                                                         : "count it on a machine whose PMU has it"});
        return count;
    }
    const double number = numbers.read(row.count, row.line);
    const double scale = nanoseconds_per_unit(row, number, file);
    count.value = Value::of(scale == 1 ? number : std::round(number * scale),
                            count.share < 1 ? Quality::scaled : Quality::counted);
    return count;
}

/// Each row's count, with what the lines above it say of its run.
std::vector<PerfCount> counts_in(const std::vector<PerfRow>& rows, const SavedText& file, const Numbers& numbers) {
    std::vector<PerfCount> counts;
    std::map<std::array<std::string, 3>, std::size_t> occurrences;
    std::size_t line = 0;
    std::size_t run_line = 0;
    Subject subject = Subject::unknown;
    for (const PerfRow& row : rows) {
        for (; line < row.line; ++line) {
            const std::optional<Subject> stated = subject_in_heading(file.lines[line]);
            if (!stated && !file.lines[line].starts_with("# started on")) continue;
            run_line = line;
            subject = stated.value_or(Subject::unknown);
        }
        const bool is_wall_time = row.event.starts_with("duration_time");
        const std::size_t occurrence = occurrences[{row.event, row.interval, is_wall_time ? "" : row.part}]++;
        if (is_wall_time && occurrence > 0) continue;
        PerfCount& count = counts.emplace_back(count_in(row, file, numbers));
        count.run_line = run_line;
        count.occurrence = occurrence;
        if (count.subject == Subject::unknown) count.subject = subject;
    }
    return counts;
}

/// One event, added up over intervals and CPUs.
class PerfTotal {
public:
    void add(const PerfCount& count) {
        last_row_ = count.row;
        if (!count.value.value) {
            if (!incomplete_) gap_ = count.value;
            // A task that slept through an interval is "not counted" although its counter lost no time.
            incomplete_ = incomplete_ || (count.is_supported && count.share < 1);
            return;
        }
        const double sum = sum_.value.value_or(0) + *count.value.value;
        if (rows_ == 0 || count.value.quality > sum_.quality) sum_ = count.value;
        sum_.value = sum;
        shares_ += count.share;
        ++rows_;
    }

    [[nodiscard]] const PerfRow& last_row() const { return *last_row_; }

    [[nodiscard]] Value value() const {
        if (rows_ == 0 || incomplete_) return gap_;
        Value total = sum_;
        if (total.quality == Quality::scaled) total.running_share = shares_ / rows_;
        return total;
    }

private:
    Value sum_;
    double shares_ = 0;
    double rows_ = 0;
    bool incomplete_ = false;
    Value gap_;
    const PerfRow* last_row_ = nullptr;
};

/// The end of the last interval but one; empty if there are fewer than two.
std::string interval_before_last(const std::vector<PerfRow>& rows) {
    const auto row = std::find_if(rows.rbegin(), rows.rend(),
                                  [&](const PerfRow& each) { return each.interval != rows.back().interval; });
    return row != rows.rend() ? row->interval : "";
}

/// An event that stands twice for the same interval and CPU was counted twice, so that starts a total of its own.
std::vector<SavedCount> totals_of(const std::vector<PerfRow>& rows, const SavedText& file, const Numbers& numbers) {
    std::vector<PerfCount> row_counts = counts_in(rows, file, numbers);
    undo_core_type_scaling(row_counts);
    std::map<std::pair<std::string, std::size_t>, std::size_t> places;
    std::vector<PerfTotal> totals;
    for (const PerfCount& count : row_counts) {
        const auto [place, is_new] = places.try_emplace({count.row->event, count.occurrence}, totals.size());
        if (is_new) totals.emplace_back();
        totals[place->second].add(count);
    }
    const bool has_duration = places.contains({"duration_time", 0});
    const std::string before_last = interval_before_last(rows);
    std::vector<SavedCount> counts;
    for (const PerfTotal& total : totals) {
        const PerfRow& last = total.last_row();
        const bool is_footer = last.event == elapsed_footer;
        if (is_footer && has_duration) continue;
        counts.push_back({.event = is_footer ? "duration_time" : last.event, .value = total.value()});
        // Only a thread's rows are left out when they are zero.
        if (!before_last.empty() && last.interval == before_last && last.subject != Subject::task)
            counts.back().value = Value::missing(
                {"the last interval has no row for it (" + file.place(rows.back().line) + ")", "remove that interval"});
    }
    // The last interval ends with the run. Its time has a point in every locale.
    if (const std::string end = rows.empty() ? "" : rows.back().interval; !has_duration && !end.empty()) {
        const double seconds = countersign::number_in(end).value_or(0);
        counts.push_back({.event = "duration_time", .value = Value::of(std::round(seconds * 1e9), Quality::counted)});
    }
    return counts;
}

}  // namespace

std::vector<SavedCount> read_perf_stat(const SavedText& file) {
    Numbers numbers{file};
    auto rows = perf_json_rows(file);
    if (rows.empty() && !has_perf_heading(file)) rows = perf_separated_rows(file);
    if (rows.empty()) rows = perf_text_rows(file, numbers);

    for (std::size_t i = 0; i + 1 < rows.size(); ++i)
        if (rows[i].interval.empty() && !rows[i + 1].interval.empty() && rows[i].line + 1 == rows[i + 1].line)
            throw file.error(rows[i].line,
                             "this row has no time, unlike the next; keep one run of 'perf stat' in the file");
    // --summary adds the totals to the intervals.
    if (std::ranges::any_of(rows, [](const PerfRow& row) { return row.interval.empty(); }))
        std::erase_if(rows, [](const PerfRow& row) { return !row.interval.empty(); });
    for (PerfRow& row : rows) {
        spell_core_type_as_prefix(row.event);
        numbers.observe(row.count, row.line, Numbers::Role::count);
        numbers.observe(row.running_percent, row.line, Numbers::Role::other);
    }
    return totals_of(rows, file, numbers);
}

}  // namespace countersign::vtune
