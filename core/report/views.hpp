#pragma once

#include <countersign/advice.hpp>
#include <countersign/hotspots.hpp>
#include <countersign/plot.hpp>
#include <countersign/table.hpp>

// Every report is a pure function of a run: nothing here measures, or reads a config. These views make tables and plots
// as plain data, which tables/ draws for a terminal and page/ as HTML, so that both show the same. exports/ writes
// other tools' formats, and diff/ and merge/ take several runs.

namespace countersign::report {

/// The numeric columns of the tables of sites, functions and objects.
class Columns {
public:
    Columns(const Run& run, const std::string& ranking);

    /// The event that the rows are in order of; empty if the run has no sites.
    [[nodiscard]] const std::string& ranking() const { return ranking_; }
    [[nodiscard]] double share_of(double count) const { return total_ > 0 ? count / total_ : 0; }
    [[nodiscard]] double share_of(const Counts& counts) const { return share_of(count_of(counts, ranking_)); }
    /// Of all sites.
    [[nodiscard]] Counts totals() const;
    /// The value behind each column of counts.
    [[nodiscard]] std::vector<double> values(const Counts& counts) const;
    /// The share, the counts and, as far as the run has them, the line use, what the row waits for and its cause; then
    /// `more`.
    [[nodiscard]] Table table(const std::vector<std::string>& more) const;
    [[nodiscard]] std::vector<Cell> cells(const Counts& counts, const std::vector<Cell>& more,
                                          std::int64_t stride_bytes = 0) const;

private:
    struct Column {
        std::string title;
        std::vector<std::string> events;
    };

    const Run& run_;
    std::string ranking_;
    double total_ = 0;
    std::vector<Column> columns_;
    bool has_causes_ = false;
    bool has_waits_ = false;
    bool has_line_use_ = false;
};

/// A smaller share reads 0.0%.
inline constexpr double least_shown_share = 0.0005;

[[nodiscard]] std::string percent(double share);
/// "app.c:12", or `fallback` without a line.
[[nodiscard]] std::string short_place(const std::string& file, std::uint32_t line, const std::string& fallback = {});
/// The name with its template and function arguments folded away, if it is too long for a table.
[[nodiscard]] std::string short_function(std::string_view function);
/// Likewise, and without anonymous namespaces.
[[nodiscard]] std::string short_type(std::string type);
/// False for the site that stands for all of a module's code without symbols.
[[nodiscard]] inline bool is_named(const Site& site) { return !site.function.starts_with('['); }
/// The word before a cause's name: its level, or whether sharing is false or true.
[[nodiscard]] std::string sort_of(const MissDiagnosis& why);
/// To follow its function's name; empty unless threads were kept apart.
[[nodiscard]] std::string thread_of(const Site& site);
/// The objects that a site touches, heaviest first.
[[nodiscard]] std::string data_of(const Site& site);
/// The library functions whose counts a site of the user's has, likewise.
[[nodiscard]] std::string library_of(const Site& site, std::size_t most = 3);
/// "saves about 60% of the time (2.5x as fast)".
[[nodiscard]] std::string gain_of(const Advice& advice);
/// Null if it was not saved.
[[nodiscard]] const std::string* source_line_of(const std::string& file, std::uint32_t line, const Run& run);
/// A line that says which part of the program the run is of; empty for the whole.
[[nodiscard]] std::string part_of(const Run& run);
/// The period, the samples and whether they skid; empty if the run was not sampled.
[[nodiscard]] std::string sampling_of(const Run& run);
/// The run's totals by level and cause; without rows if it has no causes.
[[nodiscard]] Table causes_table(const Run& run);
/// How each event is spread over the ranks; without rows if the run is not merged.
[[nodiscard]] Table balance_table(const Run& run);
/// One chart for each event that was read at intervals.
[[nodiscard]] std::vector<Plot> timeline_plots(const Run& run);

}  // namespace countersign::report
