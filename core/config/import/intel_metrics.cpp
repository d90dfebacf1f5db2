#include "draft.hpp"
#include "run/formula/formula.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

// Intel's metrics/*.json, whose formulas are Python over aliases.
namespace countersign::importing {
namespace {

/// The name that each alias in one of a metric's lists stands for.
std::map<std::string, std::string> intel_aliases(const Record& list, std::string_view value_key) {
    std::map<std::string, std::string> aliases;
    for (const Record& item : list.children) aliases[item["Alias"].text] = item[value_key].text;
    return aliases;
}

class IntelMetrics {
public:
    IntelMetrics(Draft& draft, const Record& metrics, std::string pmu, const Record& retire_latencies)
        : draft_{draft}, metrics_{metrics}, pmu_{std::move(pmu)}, retire_latencies_{retire_latencies} {
        for (const Record& metric : metrics.children) {
            names_by_legacy_name_[metric["LegacyName"].text] = draft_.metric_name(metric["MetricName"].text);
            children_[metric["ParentCategory"].text].push_back(draft_.metric_name(metric["MetricName"].text));
        }
    }

    void convert() {
        for (const Record& metric : metrics_.children) {
            const std::string& unit = metric["UnitOfMeasure"].text;
            ForeignMetric foreign{.entry = {.name = draft_.metric_name(metric["MetricName"].text),
                                            .formula = metric["Formula"].text,
                                            .description = first_sentence(metric["BriefDescription"].text),
                                            .unit = unit == "percent" ? "%" : unit},
                                  .groups = split(metric["MetricGroup"].text, ';')};
            if (metric["Level"].text == "1" && metric["CountDomain"].text == "Slots" &&
                !metric["MetricName"].text.starts_with("Info_"))
                foreign.groups.emplace_back("topdown");
            add_threshold(metric, foreign.entry);
            if (std::ranges::any_of(metric["Events"].children, [&](const Record& event) {
                    return typical_latency(event["Name"].text).has_value();
                }))
                foreign.entry.note = "uses Intel's typical retire latencies, not measured ones";
            foreign.operand = [&](const std::string& alias) { return operand(metric, alias); };
            draft_.add_metric(std::move(foreign));
        }
    }

private:
    /// Files without `ThresholdMetrics` compare percentages with fractions, so their thresholds are left out.
    void add_threshold(const Record& metric, MetricEntry& entry) const {
        const auto aliases = intel_aliases(metric["Threshold"]["ThresholdMetrics"], "Value");
        if (aliases.empty()) return;
        try {
            const Formula condition{metric["Threshold"]["Formula"].text};
            entry.threshold = condition.rewritten([&](std::size_t i) {
                return Formula::quoted(names_by_legacy_name_.at(aliases.at(condition.names()[i])));
            });
        } catch (const std::exception&) {
            return;  // the metric is of use without it
        }
        const auto children = children_.find(metric["MetricName"].text);
        entry.advice = "past Intel's threshold" +
                       (children == children_.end() ? "" : "; it divides into " + joined(children->second, ", "));
    }

    std::string operand(const Record& metric, const std::string& name) {
        const std::string alias = name.substr(0, name.find('['));
        const auto events = intel_aliases(metric["Events"], "Name");
        if (const auto event = events.find(alias); event != events.end())
            return event_operand(event->second + name.substr(alias.size()));
        const auto constants = intel_aliases(metric["Constants"], "Name");
        const auto declared = constants.find(alias);
        std::string constant = declared != constants.end() ? declared->second : name;

        static const std::map<std::string, std::string> known{
            {"hyperthreading_on", "machine.smt"},
            {"threads_per_core", "machine.threads_per_core"},
            {"socket_count", "machine.sockets"},
            {"cores_per_socket", "machine.cores_per_socket"},
            {"system.sockets[0].cpus.count * system.socket_count", "machine.cpus"},
            {"durationtimeinseconds", elapsed_seconds},
            {"durationtimeinmilliseconds", "(elapsed/1e6)"}};
        if (const auto found = known.find(lower_case(constant)); found != known.end()) return found->second;
        // The top-down formulas divide it by the duration, so there it means ticks and not Hz.
        if (constant == "SYSTEM_TSC_FREQ")
            return metric["Category"].text == "TMA" ? tsc_ticks : "machine.tsc_frequency";
        if (std::string_view rest = constant; take_number(rest) && rest.empty()) return constant;
        if (declared == constants.end()) throw Error{"its formula uses '" + name + "', which it does not declare"};
        return draft_.stand_in(constant, "a property of the machine that countersign does not know");
    }

    [[nodiscard]] std::optional<double> typical_latency(const std::string& event) const {
        if (!event.ends_with(":retire_latency")) return std::nullopt;
        std::string_view mean = retire_latencies_[event.substr(0, event.find(':'))]["MEAN"].text;
        return take_number(mean);
    }

    std::string event_operand(std::string name) {
        if (name == "TSC") return tsc_ticks;
        if (const auto latency = typical_latency(name)) {
            const std::string constant = lower_case(plain_name(name));
            draft_.cpu.constants[constant] = *latency;
            return constant;
        }
        if (name.ends_with(":perf_metrics")) name.erase(name.rfind(':'));
        if (auto known = draft_.known_event(name, pmu_)) return *known;
        if (name.starts_with("UNC_") || name.starts_with("FREERUN_"))
            return draft_.stand_in(name, "an uncore event, which counts a whole socket");
        if (name.ends_with(":retire_latency")) return draft_.stand_in(name, "a latency that takes sampling to measure");
        if (name.ends_with(":percore")) return draft_.stand_in(name, "a sum over all the threads of a core");
        return draft_.stand_in(name, "the imported files do not encode it");
    }

    Draft& draft_;
    const Record& metrics_;
    std::string pmu_;
    const Record& retire_latencies_;
    std::map<std::string, std::string> names_by_legacy_name_;
    std::map<std::string, std::vector<std::string>> children_;
};

}  // namespace

void convert_intel_metrics(const Record& metrics, const std::string& pmu, const Record& retire_latencies,
                           Draft& draft) {
    IntelMetrics{draft, metrics, pmu, retire_latencies}.convert();
}

void add_missing_topdown(Draft& draft) {
    static constexpr std::array<const char*, 4> categories{"Retiring", "Bad_Speculation", "Frontend_Bound",
                                                           "Backend_Bound"};
    const auto is_defined = [&](const char* name) { return draft.cpu.metrics.contains(lower_case(name)); };
    if (draft.cpu.core_types.empty() || std::ranges::any_of(categories, is_defined)) return;

    const std::string pmu = draft.cpu.core_types.front().pmu;
    for (const char* source : {"topdown_register", "topdown_counters"}) {
        std::vector<std::string> slots;
        for (const SetMember& member : std::span{draft.supplement().sets.at(source).events}.first(categories.size()))
            if (auto event = draft.known_event(member.name, pmu)) slots.push_back(std::move(*event));
        if (slots.size() != categories.size()) continue;
        for (std::size_t i = 0; i < categories.size(); ++i)
            draft.add_metric({.entry = {.name = categories.at(i),
                                        .formula = fmt::format("100 * {} / ({})", slots[i], joined(slots, " + ")),
                                        .description = "This category's share of the pipeline's slots",
                                        .unit = "%"},
                              .groups = {"topdown"},
                              .operand = [](const std::string& name) { return Formula::quoted(name); }});
        return;
    }
}

}  // namespace countersign::importing
