#include <countersign/table.hpp>
#include "gate.hpp"
#include "report/comparable.hpp"
#include "report/predicted_time.hpp"
#include "support/statistics.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace countersign {
namespace {

constexpr double handful = 5;
constexpr double start_up_noise = 32;
/// With five repeats a side, chance alone separates two ranges once in 252 times.
constexpr std::size_t least_repeats_to_gate_time = 5;

/// Sampling alone moves predicted time this many standard deviations upwards once in 700 times.
constexpr double sampling_noise = 3;

bool depends_on_timing(std::string_view event) {
    constexpr std::array events{"elapsed", "task_clock", "cycles", "context_switches"};
    return std::ranges::find(events, event) != events.end();
}

bool has_time(const Run& run) {
    const Metric* const cycles = run.metric(model_cycles);
    return run.settings.contains(setting_key::timing_model) && cycles != nullptr && cycles->value;
}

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
          unlike_timing_{unlike_timing(old_run, new_run)},
          compares_time_{!unlike_timing_ && has_time(old_run) && has_time(new_run)},
          old_{old_run, options, compares_time_},
          new_{new_run, options, compares_time_},
          gate_{options, compares_time_, std::ranges::any_of(old_.totals, [](const Reading& reading) {
                    return reading.value && !depends_on_timing(reading.event) && !is_breakdown(reading.event);
                })} {}

    Diff result() {
        refuse_unlike();
        diff_.fail_above = options_.fail_above;
        diff_.limits = options_.limits;
        for (const Reading& before : old_.totals) diff_.changes.push_back(compared(before, new_.find(before)));
        for (const Reading& after : new_.totals)
            if (after.value && old_.find(after) == nullptr)
                diff_.changes.push_back(
                    {after.backend, after.region, after.event, {}, after.value, false, 0, Ruling::added});
        apply_ceilings();
        choose_notable(diff_.changes, gate_);
        std::vector<Change> explained;
        std::ranges::copy_if(diff_.changes, std::back_inserter(explained), [&](const Change& change) {
            return change.notable && change.judgement != Ruling::not_gated;
        });
        explain_changes(diff_, old_run_, new_run_, explained);
        if (gate_.has_limits()) list_failures();
        list_caveats();
        return std::move(diff_);
    }

private:
    [[nodiscard]] bool comes_from_timing(const std::string& name) const {
        const Metric* const metric = old_run_.metric(name);
        return is_time_event(name) || report::is_time_metric(name) ||
               (metric != nullptr && metric->kind == MetricKind::impact);
    }

    void refuse_unlike() const {
        const auto refuse = [](const std::optional<Obstacle>& why) {
            if (why) throw Error{"the runs cannot be compared: " + why->text()};
        };
        refuse(unlike_machines(old_run_, new_run_));
        refuse(unlike_cpus(old_run_, new_run_));
        for (const std::string& name : options_.regions)
            if (std::ranges::none_of(old_run_.readings, [&](const Reading& old) { return old.region == name; }))
                refuse(Obstacle{"the old run has no region '" + name + "'", "`countersign report` shows its regions"});
        const auto require = [&](const DiffSide& side, const char* which, const std::string& name) {
            if (std::ranges::none_of(side.totals,
                                     [&](const Reading& total) { return total.event == name && total.value; }))
                refuse(Obstacle{fmt::format("the {} run has no value for '{}'", which, name),
                                "name an event that it counted"});
            if (&side == &old_ && comes_from_timing(name)) refuse(unlike_timing_);
        };
        for (const std::string& name : options_.events) require(old_, "old", name);
        for (const EventLimit& limit : options_.limits)
            limit.growth ? require(old_, "old", limit.event) : require(new_, "new", limit.event);
        if (std::ranges::none_of(old_.totals, [](const Reading& old) { return old.value.has_value(); }))
            refuse(Obstacle{"the old run has no counted totals", "save one with `stat` or `record`"});
        const std::string& backend = old_.totals.front().backend;
        if (!new_.totals.empty() && std::ranges::none_of(new_.totals, [&](const Reading& after) {
                return std::ranges::find(old_.totals, after.backend, &Reading::backend) != old_.totals.end();
            }))
            refuse(Obstacle{fmt::format("the backend differs ({} against {})", backend, new_.totals.front().backend),
                            "measure both with `-b " + backend + '`'});
        if (std::ranges::any_of(old_.metric_names,
                                [&](const std::string& name) { return !compares_time_ || !comes_from_timing(name); }))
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
        const bool is_ratio = is_metric && !change.event.ends_with("_cycles") && change.event != report::model_seconds;
        double old_calls = old_.calls_of(before);
        double new_calls = new_.calls_of(after);
        change.per_call = old_calls != new_calls && old_calls > 0 && new_calls > 0 && !is_ratio;
        if (!change.per_call) old_calls = new_calls = 1;
        *change.old_value /= old_calls;
        *change.new_value /= new_calls;
        change.spread = std::max(spread(before.samples), spread(after.samples));

        const double growth = *change.new_value - *change.old_value;
        const double limit =
            gate_.limit_of(change.event, &EventLimit::growth).value_or(options_.fail_above.value_or(0));
        if (std::abs(growth) <= limit * std::abs(*change.old_value)) return;
        const auto [old_low, old_high] = range_of(before, old_calls);
        const auto [new_low, new_high] = range_of(after, new_calls);
        const std::size_t repeats = std::min(before.samples.size(), after.samples.size());
        const bool has_start_up = !before.region && before.quality == Quality::simulated;
        const double least_growth = options_.least_growth.value_or(has_start_up ? start_up_noise : handful);
        const bool is_exempt = options_.events.empty() && gate_.has_steady_event && !is_named(options_, change.event);
        const bool is_time = compares_time_ && !is_ratio && comes_from_timing(change.event);
        const double cycles_each =
            change.event == report::model_seconds ? count_of(old_run_.machine.timing, "core_frequency") : 1;
        const double error =
            std::hypot(old_.sampling_error(before) / old_calls, new_.sampling_error(after) / new_calls);
        const double events = std::abs(growth) * std::min(old_calls, new_calls) *
                              (is_time ? cycles_each / count_of(old_run_.machine.timing, "latency.memory") : 1);
        const auto rule = [&](Ruling ruling, std::string reason) {
            change.judgement = ruling;
            change.reason = std::move(reason);
        };
        if (new_low <= old_high && old_low <= new_high) return rule(Ruling::within_noise, "the repeats overlap");
        if (!is_ratio && events < least_growth)
            return rule(
                Ruling::within_noise,
                fmt::format(fmt::runtime(is_time ? "less than {} misses cost" : "fewer than {} events"), least_growth));
        if (is_time && std::abs(growth) * cycles_each < sampling_noise * error)
            return rule(Ruling::within_noise,
                        fmt::format("sampling can move it by {} cycles", format_count(sampling_noise * error)));
        if (!gate_.is_judged(change.event) || (is_exempt && is_time_event(change.event)))
            return rule(Ruling::not_gated, "");
        if (is_exempt && depends_on_timing(change.event) && repeats < least_repeats_to_gate_time)
            return rule(Ruling::not_gated, fmt::format("depends on timing; needs -r {}", least_repeats_to_gate_time));
        if (is_exempt && is_breakdown(change.event)) return rule(Ruling::not_gated, "part of another event");
        change.judgement = (growth > 0) != (change.event == "ipc") ? Ruling::regressed : Ruling::improved;
    }

    void apply_ceilings() {
        for (Change& change : diff_.changes) {
            const std::optional<double> ceiling = gate_.limit_of(change.event, &EventLimit::ceiling);
            const Reading* const total = new_.find({{change.backend, change.region}, {}, change.event});
            if (!ceiling || total == nullptr || !total->value) continue;
            const bool is_above = *total->value > *ceiling;
            if (is_above)
                change.reason = fmt::format("above its ceiling of {}", format_metric(*ceiling, MetricKind::number));
            if (is_above || change.judgement == Ruling::not_gated)
                change.judgement = is_above ? Ruling::regressed : Ruling::ok;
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
            if (gate_.fails_as_lost(change)) diff_.failures.push_back(subject + " is " + change.reason);
            if (change.judgement != Ruling::regressed) continue;
            if (!change.reason.empty()) {
                diff_.failures.push_back(subject + " is " + change.reason);
                continue;
            }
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
        if (unlike_timing_ && options_.events.empty())
            diff_.caveats.push_back("time is not compared, only the events that both runs have: " +
                                    unlike_timing_->text());
        if (old_run_.command != new_run_.command)
            diff_.caveats.push_back(fmt::format("the commands differ: {} against {}", shell_words(old_run_.command),
                                                shell_words(new_run_.command)));
    }

    const Run& old_run_;
    const Run& new_run_;
    const DiffOptions& options_;
    std::optional<Obstacle> unlike_timing_;
    bool compares_time_;
    DiffSide old_;
    DiffSide new_;
    Gate gate_;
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
