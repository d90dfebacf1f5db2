#pragma once

#include <countersign/diff.hpp>
#include <countersign/hotspots.hpp>

#include <set>

namespace countersign {

/// The totals of one run that are to be compared. Metrics among them have become readings, with a sample for each
/// repeat.
class DiffSide {
public:
    /// With `compares_time`, they include `model_cycles`; without, nothing from a timing model that is not named.
    DiffSide(const Run& run, const DiffOptions& options, bool compares_time);

    [[nodiscard]] const Reading* find(const Reading& like) const;
    [[nodiscard]] double calls_of(const Slice& slice) const { return calls_.contains(slice) ? calls_.at(slice) : 0; }
    /// The standard deviation of the slice's `model_cycles`.
    [[nodiscard]] double sampling_error(const Slice& slice) const {
        return errors_.contains(slice) ? errors_.at(slice) : 0;
    }

    std::vector<Reading> totals;
    std::set<std::string> metric_names;

private:
    void add_samples_of_metrics(const Run& run);

    std::map<std::pair<Slice, std::string>, std::size_t> index_;
    std::map<Slice, double> calls_;
    std::map<Slice, double> errors_;
};

/// Whether the options name this event or metric, to compare it or to limit it.
[[nodiscard]] bool is_named(const DiffOptions& options, const std::string& name);

/// For each of these events, adds the functions and the call paths that account for most of its change to `diff`.
void explain_changes(Diff& diff, const Run& old_run, const Run& new_run, const std::vector<Change>& changes);

}  // namespace countersign
