#include <countersign/diff.hpp>
#include <countersign/hotspots.hpp>
#include "report/comparable.hpp"
#include "support/statistics.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace countersign {
namespace {

constexpr std::size_t most_functions_per_event = 5;
/// A function is listed if its change is at least this share of the event's total.
constexpr double least_function_share = 0.001;
constexpr double handful = 5;
constexpr double start_up_noise = 32;
/// With five repeats a side, chance alone separates two ranges once in 252 times.
constexpr std::size_t least_repeats_to_gate_time = 5;

using EventKey = std::pair<Slice, std::string>;

bool depends_on_timing(std::string_view event) {
    constexpr std::array events{"elapsed", "task_clock", "cycles", "context_switches"};
    return std::ranges::find(events, event) != events.end();
}

/// A run's totals that are to be compared.
struct DiffSide {
    std::vector<Reading> totals;
    std::map<EventKey, std::size_t> index;
    std::map<Slice, double> calls;
    std::set<std::string> metric_names;

    DiffSide(const Run& run, const DiffOptions& options) {
        const auto is_named = [&](const std::string& name) { return std::ranges::count(options.events, name) != 0; };
        const auto is_wanted = [&](const Slice& slice) {
            return slice.is_total() && (options.regions.empty() ||
                                        (slice.region && std::ranges::count(options.regions, *slice.region) != 0));
        };
        for (const Reading& reading : run.readings)
            if (is_wanted(reading) && (options.events.empty() || is_named(reading.event))) totals.push_back(reading);
        for (const Metric& metric : run.metrics)
            if (is_wanted(metric) && is_named(metric.name)) {
                totals.push_back({metric.slice(), metric, metric.name});
                metric_names.insert(metric.name);
            }
        for (std::size_t i = 0; i < totals.size(); ++i) index[{totals[i].slice(), totals[i].event}] = i;
        for (const RegionCalls& region : run.regions) calls[region.slice()] = static_cast<double>(region.calls);
    }

    [[nodiscard]] const Reading* find(const Reading& like) const {
        const auto found = index.find({like.slice(), like.event});
        return found == index.end() ? nullptr : &totals[found->second];
    }

    [[nodiscard]] double calls_of(const Slice& slice) const { return calls.contains(slice) ? calls.at(slice) : 0; }
};

std::pair<double, double> range_of(const Reading& reading, double divisor) {
    if (reading.samples.empty()) return {*reading.value / divisor, *reading.value / divisor};
    const auto [lowest, highest] = std::ranges::minmax(reading.samples);
    return {lowest / divisor, highest / divisor};
}

class Differ {
public:
    Differ(const Run& old_run, const Run& new_run, const DiffOptions& options)
        : old_run_{old_run},
          new_run_{new_run},
          options_{options},
          old_{old_run, options},
          new_{new_run, options},
          has_steady_event_{std::ranges::any_of(old_.totals, [](const Reading& reading) {
              return reading.value && !depends_on_timing(reading.event) && !is_breakdown(reading.event);
          })} {}

    Diff result() {
        refuse_unlike();
        diff_.fail_above = options_.fail_above;
        for (const Reading& before : old_.totals) diff_.changes.push_back(compared(before, new_.find(before)));
        for (const Reading& after : new_.totals)
            if (after.value && old_.find(after) == nullptr)
                diff_.changes.push_back(
                    {after.backend, after.region, after.event, {}, after.value, false, 0, Ruling::added});
        compare_functions();
        if (options_.fail_above) list_failures();
        list_caveats();
        return std::move(diff_);
    }

private:
    void refuse_unlike() const {
        const auto refuse = [](const std::optional<Obstacle>& why) {
            if (why) throw Error{"the runs cannot be compared: " + why->text()};
        };
        refuse(unlike_machines(old_run_, new_run_));
        for (const std::string& name : options_.regions)
            if (std::ranges::none_of(old_run_.readings, [&](const Reading& old) { return old.region == name; }))
                refuse(Obstacle{"the old run has no region '" + name + "'", "`countersign report` shows its regions"});
        for (const std::string& name : options_.events)
            if (std::ranges::none_of(old_.totals, [&](const Reading& old) { return old.event == name && old.value; }))
                refuse(Obstacle{"the old run has no value for '" + name + "'", "name an event that it counted"});
        if (std::ranges::none_of(old_.totals, [](const Reading& old) { return old.value.has_value(); }))
            refuse(Obstacle{"the old run has no counted totals", "save one with `stat` or `record`"});
        const std::string& backend = old_.totals.front().backend;
        if (!new_.totals.empty() && std::ranges::none_of(new_.totals, [&](const Reading& after) {
                return std::ranges::find(old_.totals, after.backend, &Reading::backend) != old_.totals.end();
            }))
            refuse(Obstacle{fmt::format("the backend differs ({} against {})", backend, new_.totals.front().backend),
                            "measure both with `-b " + backend + '`'});
        if (!old_.metric_names.empty())
            for (const auto& [name, value] : old_run_.constants)
                if (new_run_.constants.contains(name) && new_run_.constants.at(name) != value)
                    refuse(Obstacle{"their metrics assume different values of " + name,
                                    "measure both with the same --cpu, or compare events"});
        for (const Reading& before : old_.totals)
            if (const Reading* after = new_.find(before)) refuse(unlike_readings(before, *after));
    }

    [[nodiscard]] Change compared(const Reading& before, const Reading* after) const {
        Change change{before.backend, before.region, before.event, before.value};
        if (after != nullptr) change.new_value = after->value;
        if (!before.value) {
            change.judgement = change.new_value ? Ruling::added : Ruling::unavailable;
        } else if (!change.new_value) {
            change.judgement = Ruling::lost;
            change.reason = after != nullptr ? "unavailable in the new run: " + after->reason : "not in the new run";
        } else {
            judge(change, before, *after);
        }
        return change;
    }

    void judge(Change& change, const Reading& before, const Reading& after) const {
        const bool is_metric = old_.metric_names.contains(change.event);
        const bool is_ratio = is_metric && !change.event.ends_with("_cycles");
        double old_calls = old_.calls_of(before);
        double new_calls = new_.calls_of(after);
        change.per_call = old_calls != new_calls && old_calls > 0 && new_calls > 0 && !is_ratio;
        if (!change.per_call) old_calls = new_calls = 1;
        *change.old_value /= old_calls;
        *change.new_value /= new_calls;
        change.spread = std::max(spread(before.samples), spread(after.samples));

        const double growth = *change.new_value - *change.old_value;
        if (std::abs(growth) <= options_.fail_above.value_or(0) * std::abs(*change.old_value)) return;
        const auto [old_low, old_high] = range_of(before, old_calls);
        const auto [new_low, new_high] = range_of(after, new_calls);
        const std::size_t repeats = std::min(before.samples.size(), after.samples.size());
        const bool has_start_up = !before.region && before.quality == Quality::simulated;
        const double least_growth = options_.least_growth.value_or(has_start_up ? start_up_noise : handful);
        const bool is_exempt = options_.events.empty() && has_steady_event_;
        if (new_low <= old_high && old_low <= new_high) {
            change.judgement = Ruling::within_noise;
            change.reason = "the repeats overlap";
        } else if (!is_ratio && std::abs(growth) * std::min(old_calls, new_calls) < least_growth) {
            change.judgement = Ruling::within_noise;
            change.reason = fmt::format("fewer than {} events", least_growth);
        } else if (is_exempt && depends_on_timing(change.event) && repeats < least_repeats_to_gate_time) {
            change.judgement = Ruling::not_gated;
            change.reason = fmt::format("depends on timing; needs -r {}", least_repeats_to_gate_time);
        } else if (is_exempt && is_breakdown(change.event)) {
            change.judgement = Ruling::not_gated;
            change.reason = "part of the level's misses";
        } else {
            change.judgement = (growth > 0) != (change.event == "ipc") ? Ruling::regressed : Ruling::improved;
        }
    }

    void compare_functions() {
        if (old_run_.sites.empty() || new_run_.sites.empty()) return;
        std::map<std::string, Counts> before = counts_by_function(old_run_);
        std::map<std::string, Counts> after = counts_by_function(new_run_);
        for (const auto& [function, counts] : after) before[function];
        for (const Change& change : diff_.changes) {
            const bool is_recorded = old_run_.sites.front().counts.contains(change.event) &&
                                     new_run_.sites.front().counts.contains(change.event);
            if (change.region || !change.old_value || !is_recorded) continue;
            if (options_.events.empty() && has_steady_event_ && is_breakdown(change.event)) continue;
            std::vector<FunctionChange> moved;
            for (const auto& [function, counts] : before) {
                const double was = count_of(counts, change.event);
                const double is = count_of(after[function], change.event);
                if (std::abs(is - was) > std::max(handful, least_function_share * *change.old_value))
                    moved.push_back({function, change.event, was, is});
            }
            // The functions that moved the way the total did come first.
            const double sign = change.new_value < change.old_value ? -1 : 1;
            std::ranges::stable_sort(moved, std::greater{}, [&](const FunctionChange& function) {
                const double growth = function.new_value - function.old_value;
                return std::pair{sign * growth > 0, std::abs(growth)};
            });
            moved.resize(std::min(moved.size(), most_functions_per_event));
            diff_.functions.insert(diff_.functions.end(), moved.begin(), moved.end());
        }
    }

    void list_failures() {
        if (new_run_.exit_status != 0 && new_run_.exit_status != old_run_.exit_status)
            diff_.failures.push_back(fmt::format(
                "the program ended with status {} in the new run, so its counts may be partial", new_run_.exit_status));
        if (old_run_.merged_ranks != new_run_.merged_ranks)
            diff_.failures.push_back(fmt::format("the old run merges {} ranks and the new one {}",
                                                 old_run_.merged_ranks, new_run_.merged_ranks));
        for (const Change& change : diff_.changes) {
            const std::string subject = change.event + (change.region ? " in region '" + *change.region + "'" : "");
            if (change.judgement == Ruling::lost) diff_.failures.push_back(subject + " is " + change.reason);
            if (change.judgement != Ruling::regressed) continue;
            std::string failure = subject + ": " + format_change(*change.old_value, *change.new_value);
            if (change.per_call) failure += " per call";
            const auto culprit = std::ranges::find(diff_.functions, change.event, &FunctionChange::event);
            if (!change.region && culprit != diff_.functions.end()) failure += ", most of all in " + culprit->function;
            diff_.failures.push_back(failure);
        }
    }

    void list_caveats() {
        const auto has = [](const Run& run, const std::string& caveat) {
            return std::ranges::find(run.caveats, caveat) != run.caveats.end();
        };
        for (const std::string& caveat : old_run_.caveats)
            diff_.caveats.push_back(has(new_run_, caveat) ? caveat : "old run: " + caveat);
        for (const std::string& caveat : new_run_.caveats)
            if (!has(old_run_, caveat)) diff_.caveats.push_back("new run: " + caveat);
        if (old_run_.command != new_run_.command)
            diff_.caveats.push_back(fmt::format("the commands differ: {} against {}", shell_words(old_run_.command),
                                                shell_words(new_run_.command)));
    }

    const Run& old_run_;
    const Run& new_run_;
    const DiffOptions& options_;
    DiffSide old_;
    DiffSide new_;
    /// Without one, every event is gated: a gate that checks nothing would always pass.
    bool has_steady_event_;
    Diff diff_;
};

}  // namespace

Diff diff(const Run& old_run, const Run& new_run, const DiffOptions& options) {
    return Differ{old_run, new_run, options}.result();
}

std::string format_change(double old_value, double new_value) {
    if (old_value == new_value) return "0%";
    if (old_value == 0) return "from 0";
    return fmt::format("{:+.2f}%", 100 * (new_value - old_value) / std::abs(old_value));
}

}  // namespace countersign
