#include "parameters.hpp"
#include "support/statistics.hpp"
#include "trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace countersign::sweep {
namespace {

void subtract_baseline(Trial& trial, const Trial& baseline) {
    if (baseline.runs.empty()) {
        trial.runs.clear();
        trial.failure = baseline.failure;
        trial.failure_reason = "for its baseline, " + baseline.failure_reason;
        return;
    }
    const Run typical = combine_repeats(baseline.runs);
    for (Run& run : trial.runs) {
        for (Reading& reading : run.readings) {
            if (reading.region || !reading.is_total() || !reading.value) continue;
            const Reading* const overhead = typical.reading(reading.event);
            if (overhead == nullptr || !overhead->value) {
                static_cast<Value&>(reading) = Value::missing({"the baseline's count is unavailable", ""});
                continue;
            }
            reading.overhead = overhead->value;
            reading.value = std::max(0.0, *reading.value - *overhead->value);
            reading.quality = std::max(reading.quality, overhead->quality);
        }
    }
}

/// Sorts each run's totals into curves over the first swept parameter.
class CurveBuilder {
public:
    CurveBuilder(const ExperimentDefinition& definition, std::string parameter)
        : definition_{definition}, parameter_{std::move(parameter)} {}

    void add(Trial& trial) {
        for (Run& run : trial.runs) {
            compute_metrics(run);
            for (const Reading& reading : run.readings)
                add_sample(trial, reading, reading,
                           {.name = reading.event, .unit = is_time(reading.event) ? "ns" : ""});
            for (const Metric& metric : run.metrics)
                add_sample(trial, metric, metric, {.name = metric.name, .kind = metric.kind});
        }
    }

    /// A point that failed stays in its curves, as unavailable.
    void add_failure(const Trial& trial) {
        const Setting others = others_of(trial);
        for (Curve& curve : curves_)
            if (curve.backend == trial.backend && curve.parameters == others)
                curve.points.push_back({Value::missing({trial.failure_reason, ""}), trial.setting.at(parameter_)});
    }

    std::vector<Curve> finish(const std::vector<std::string>& values) && {
        std::map<std::string, std::size_t> order;
        for (const std::string& value : values) order.emplace(value, order.size());
        for (Curve& curve : curves_) {
            std::ranges::sort(curve.points, {}, [&](const CurvePoint& point) { return order.at(point.at); });
            for (CurvePoint& point : curve.points)
                if (point.value) point.value = median(point.samples);
        }
        return std::move(curves_);
    }

private:
    static bool is_time(const std::string& event) { return event == "elapsed" || event == "task_clock"; }

    [[nodiscard]] Setting others_of(const Trial& trial) const {
        Setting others = swept_part(trial.setting, definition_.parameters);
        others.erase(parameter_);
        return others;
    }

    void add_sample(const Trial& trial, const Slice& slice, const Value& value, Curve blank) {
        if (!slice.is_total()) return;
        blank.backend = trial.backend;
        blank.region = slice.region;
        blank.parameter = parameter_;
        blank.parameters = others_of(trial);
        const auto [known, is_new] =
            index_.try_emplace({blank.name, blank.backend, blank.region, blank.parameters}, curves_.size());
        if (is_new) curves_.push_back(std::move(blank));

        std::vector<CurvePoint>& points = curves_[known->second].points;
        const std::string& at = trial.setting.at(parameter_);
        if (points.empty() || points.back().at != at) points.push_back({value, at});
        if (value.quality > points.back().quality) static_cast<Value&>(points.back()) = value;
        if (value.value) points.back().samples.push_back(*value.value);
    }

    const ExperimentDefinition& definition_;
    std::string parameter_;
    std::vector<Curve> curves_;
    std::map<std::tuple<std::string, std::string, std::optional<std::string>, Setting>, std::size_t> index_;
};

void add_conditions(Run& result, const ExperimentDefinition& definition, const std::vector<Trial>& trials) {
    result.command = definition.command.empty() ? std::vector{definition.name} : definition.command;
    bool caches_vary = false;
    for (const Trial& trial : trials) {
        for (const Run& run : trial.runs) {
            if (result.machine.cpu.empty() || (run.machine.pages && !result.machine.pages))
                result.machine = run.machine;
            caches_vary = caches_vary || (run.machine.pages && run.machine.caches != result.machine.caches);
            result.settings.insert(run.settings.begin(), run.settings.end());
            for (const std::string& caveat : run.caveats) result.add_caveat(caveat);
        }
        if (!trial.cpus.empty()) result.settings[setting_key::pinned_to] = fmt::to_string(fmt::join(trial.cpus, ","));
        if (trial.failure == 0) continue;
        if (result.exit_status == 0) result.exit_status = trial.failure;
        const std::string setting = setting_text(swept_part(trial.setting, definition.parameters));
        result.add_caveat(
            fmt::format("no result{}: {}", setting.empty() ? "" : " at " + setting, trial.failure_reason));
    }
    if (caches_vary) result.machine.caches = {};
    result.settings[setting_key::experiment] = definition.name;
    Setting fixed;
    for (const Parameter& parameter : definition.parameters)
        if (parameter.values.size() == 1) fixed[parameter.name] = parameter.values[0];
    if (!fixed.empty()) result.settings[setting_key::parameters] = setting_text(fixed);
    if (!definition.baseline.empty()) result.settings[setting_key::baseline] = setting_text(definition.baseline);
}

void add_counts(Run& result, const ExperimentDefinition& definition, std::vector<Trial>& trials) {
    const auto swept =
        std::ranges::find_if(definition.parameters, [](const Parameter& each) { return each.values.size() > 1; });
    if (swept != definition.parameters.end()) {
        CurveBuilder builder{definition, swept->name};
        for (Trial& trial : trials) builder.add(trial);
        for (const Trial& trial : trials)
            if (trial.failure != 0) builder.add_failure(trial);
        std::ranges::move(std::move(builder).finish(swept->values), std::back_inserter(result.curves));
        return;
    }
    // With one point, each backend, region and event has one total, as in any other run.
    std::vector<Run> runs;
    for (Trial& trial : trials) std::ranges::move(trial.runs, std::back_inserter(runs));
    if (runs.empty() || runs.front().readings.empty()) return;
    Run combined = combine_repeats(std::move(runs));
    compute_metrics(combined);
    static_cast<MetricRecipes&>(result) = combined;
    result.readings = std::move(combined.readings);
    result.metrics = std::move(combined.metrics);
    result.regions = std::move(combined.regions);
    result.expectations = std::move(combined.expectations);
}

}  // namespace

Run fold_trials(const ExperimentDefinition& definition, std::vector<Trial> trials) {
    for (Trial& trial : trials) {
        if (trial.failure != 0) trial.runs.clear();
        if (trial.baseline && trial.failure == 0) subtract_baseline(trial, trials[*trial.baseline]);
    }
    std::erase_if(trials, [](const Trial& trial) { return trial.is_baseline; });

    Run result;
    add_conditions(result, definition, trials);
    for (const Trial& trial : trials) {
        if (trial.runs.empty()) continue;
        const Setting swept = swept_part(trial.setting, definition.parameters);
        for (Finding& finding : conclusions_of(trial.runs)) {
            finding.backend = trial.backend;
            finding.parameters = swept;
            result.findings.push_back(std::move(finding));
        }
        for (Curve curve : trial.runs.back().curves) {
            curve.backend = trial.backend;
            curve.parameters.insert(swept.begin(), swept.end());
            result.curves.push_back(std::move(curve));
        }
    }
    add_counts(result, definition, trials);
    return result;
}

}  // namespace countersign::sweep
