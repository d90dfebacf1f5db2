#include "calculator.hpp"

#include "run/values.hpp"
#include "support/lists.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace countersign {
namespace {

/// A lower rate alarms nobody, wherever it comes from.
constexpr double noticeable_rate = 0.01;

std::string number_text(double number) {
    return number == std::floor(number) && std::abs(number) < 1e15 ? fmt::format("{:.0f}", number)
                                                                   : fmt::format("{:.6g}", number);
}

}  // namespace

Calculator::Calculator(const MetricRecipes& recipes) : recipes_{recipes} {
    for (const MetricDefinition& definition : recipes.definitions) {
        slot_indexes_.try_emplace(definition.name, slots_.size());
        slots_.push_back({.name = definition.name, .definition = slots_.size()});
    }
    for (const MetricDefinition& definition : recipes.definitions) {
        formulas_.push_back(bound(definition.formula));
        thresholds_.push_back(bound(definition.threshold));
    }
}

std::size_t Calculator::slot_named(const std::string& name) {
    const auto [entry, is_new] = slot_indexes_.try_emplace(name, slots_.size());
    if (!is_new) return entry->second;
    Slot& slot = slots_.emplace_back(Slot{.name = name});
    if (const auto constant = recipes_.constants.find(name); constant != recipes_.constants.end()) {
        slot.value = Value::of(constant->second, Quality::counted);
        slot.is_constant = slot.is_set = true;
        if (const auto note = recipes_.assumptions.find(name); note != recipes_.assumptions.end())
            slot.assumptions.push_back(&note->second);
    }
    return entry->second;
}

std::optional<Calculator::BoundFormula> Calculator::bound(const std::string& text) {
    if (text.empty()) return std::nullopt;
    BoundFormula result{.formula = Formula{text}};
    for (const std::string& name : result.formula.names()) result.slots.push_back(slot_named(name));
    return result;
}

void Calculator::set_slice(const std::vector<const Reading*>& readings) {
    slice_ = readings.front();
    for (Slot& slot : slots_) slot.is_set = slot.is_constant;
    for (const Reading* reading : readings) {
        const auto entry = slot_indexes_.find(reading->event);
        if (entry == slot_indexes_.end()) continue;
        if (Slot& slot = slots_[entry->second]; !slot.definition && !slot.is_constant) {
            slot.value = *reading;
            slot.is_set = true;
        }
    }
}

const Calculator::Slot& Calculator::resolved(std::size_t index) {
    Slot& slot = slots_[index];
    if (slot.is_set) return slot;
    if (slot.definition)
        compute(slot);
    else
        slot.value = Value::missing({"it was not counted here", ""});
    return slot;
}

void Calculator::compute(Slot& metric) {
    metric.is_set = true;
    metric.is_absent = metric.lacks_input = false;
    metric.assumptions.clear();
    const std::optional<BoundFormula>& source = formulas_[*metric.definition];
    if (!source) {
        metric.value = Value::missing({recipes_.definitions[*metric.definition].unavailable, ""});
        return;
    }
    // The catalog refuses both, but a saved run may hold anything.
    metric.value = Value::missing({"its definition is circular or too deep", ""});
    if (depth_ > deepest_metric_chain) return;

    ++depth_;
    // First, so that the stack never holds a chain of metrics with each one's nesting.
    for (const std::size_t input : source->slots) resolved(input);
    Value value{.quality = Quality::counted};
    const Formula::Result result = source->formula.evaluate([&](std::size_t name) {
        const Slot& input = resolved(source->slots[name]);
        weaken(value, input.value);
        for (const std::string* assumption : input.assumptions)
            if (std::ranges::none_of(metric.assumptions,
                                     [&](const std::string* known) { return *known == *assumption; }))
                metric.assumptions.push_back(assumption);
        return input.value.value;
    });
    value.value = result.value;
    metric.dividend = result.dividend;
    if (result.failure == Formula::Result::Failure::missing_name) {
        metric.is_absent = std::ranges::all_of(source->slots, [&](std::size_t index) {
            const Slot& input = resolved(index);
            return &input != &metric && (input.is_constant || !input.is_set || input.is_absent);
        });
    }
    metric.value = result.value ? value : Value::missing(obstacle_of(result, *source));
    metric.lacks_input = result.failure == Formula::Result::Failure::missing_name;
    --depth_;
}

Obstacle Calculator::obstacle_of(const Formula::Result& result, const BoundFormula& source) const {
    using enum Formula::Result::Failure;
    if (result.failure == division_by_zero) return {fmt::format("division by zero: {} is 0", result.divisor), ""};
    if (result.failure == not_a_number) return {"its formula has no finite value for these counts", ""};
    if (result.failure == not_applicable) return {"its formula does not apply here", ""};
    const Slot& input = slots_[source.slots[result.name]];
    // A metric's own reason already names the reading at fault.
    if (input.lacks_input) return {input.value.reason, input.value.remedy};
    return {reason_for_lacking(input.name, input.value), input.value.remedy};
}

std::optional<Metric> Calculator::row(std::size_t index) {
    const Slot& slot = resolved(index);
    if (slot.is_absent || (!formulas_[index] && !slice_->is_total())) return std::nullopt;
    Metric metric{*slice_, slot.value};
    metric.name = slot.name;
    metric.kind = recipes_.definitions[index].kind;
    if (metric.value && metric.is_total()) add_notes(metric, index);
    return metric;
}

void Calculator::add_notes(Metric& metric, std::size_t index) {
    const MetricDefinition& definition = recipes_.definitions[index];
    if (!definition.note.empty()) metric.notes.push_back(definition.note);
    for (const std::string* assumption : slots_[index].assumptions) metric.notes.push_back(*assumption);

    if (metric.kind == MetricKind::impact && *metric.value > 1)
        metric.notes.emplace_back(
            "above 100% because each miss is charged its full latency, while real misses overlap");
    if (metric.kind == MetricKind::rate && *metric.value > 1)
        metric.notes.emplace_back("above 100% because its events differ in kind or were counted at different times");
    if (metric.kind != MetricKind::number && *metric.value < 0)
        metric.notes.emplace_back("below zero because its events differ in kind or were counted at different times");

    const auto startup = recipes_.constants.find(startup_misses);
    const std::optional<double> misses = slots_[index].dividend;
    if (metric.kind == MetricKind::rate && !metric.region && startup != recipes_.constants.end() && misses &&
        *misses <= startup->second && *metric.value >= noticeable_rate)
        metric.notes.emplace_back(
            "rests on so few misses that most may come from the program's start-up; measure more work, or a region");

    const std::optional<BoundFormula>& threshold = thresholds_[index];
    if (!threshold) return;
    const auto lookup = [&](std::size_t name) { return resolved(threshold->slots[name]).value.value; };
    if (threshold->formula.evaluate(lookup).value.value_or(0) != 0)
        metric.notes.push_back(definition.advice.empty() ? "past its threshold: " + definition.threshold
                                                         : definition.advice);
}

std::string Calculator::with_numbers(std::size_t index) {
    const std::optional<BoundFormula>& source = formulas_[index];
    if (!source) return {};
    return source->formula.rewritten([&](std::size_t name) {
        const std::optional<double> value = resolved(source->slots[name]).value.value;
        return value ? number_text(*value) : "?";
    });
}

void compute_metrics(Run& run) {
    run.metrics.clear();
    if (run.definitions.empty()) return;
    Calculator calculator{run};
    const std::vector<std::vector<const Reading*>> slices = grouped(run.readings, &Reading::slice);
    run.metrics.reserve(slices.size() * static_cast<std::size_t>(
                                            std::ranges::count(run.definitions, false, &MetricDefinition::hidden)));
    for (const std::vector<const Reading*>& readings : slices) {
        calculator.set_slice(readings);
        for (std::size_t index = 0; index < run.definitions.size(); ++index) {
            if (run.definitions[index].hidden) continue;
            if (std::optional<Metric> metric = calculator.row(index)) run.metrics.push_back(std::move(*metric));
        }
    }
}

}  // namespace countersign
