#include "comparable.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace countersign {
namespace {

template <NamedEnum T>
std::string name_or_empty(const std::optional<T>& value) {
    return value ? std::string{name_of(*value)} : std::string{};
}

struct Aspect {
    std::string what;
    std::string left;
    std::string right;
    const char* remedy;
};

/// An aspect that one side does not state is no difference.
std::optional<Obstacle> first_difference(std::initializer_list<Aspect> aspects) {
    for (const Aspect& aspect : aspects)
        if (!aspect.left.empty() && !aspect.right.empty() && aspect.left != aspect.right)
            return Obstacle{fmt::format("{} differs ({} against {})", aspect.what, aspect.left, aspect.right),
                            aspect.remedy};
    return std::nullopt;
}

/// The CPU matters only where its own counters were read.
std::string counting_cpu(const Run& run) {
    const bool uses_pmu = std::ranges::any_of(run.readings, [](const Reading& reading) {
        return reading.value && !reading.encoding.empty() && reading.quality != Quality::simulated;
    });
    return uses_pmu ? run.machine.cpu : std::string{};
}

}  // namespace

std::optional<Obstacle> unlike_machines(const Run& left, const Run& right) {
    const char* same_kind = "measure both on the same kind of machine";
    const auto part_of = [](const Run& run) {
        return run.settings.contains(setting_key::part) ? run.setting(setting_key::part) : "the whole";
    };
    return first_difference(
        {{"the part of the program", part_of(left), part_of(right), "give both the same --region and --function"},
         {"the architecture", left.machine.architecture, right.machine.architecture, same_kind},
         {"the cache geometry", format_caches(left.machine.caches), format_caches(right.machine.caches),
          "measure again with `--cache-from BASELINE.json`"},
         {"the page placement", name_or_empty(left.machine.pages), name_or_empty(right.machine.pages),
          "measure both with the same --pages"},
         {"the instruction set", left.setting(setting_key::instruction_set),
          right.setting(setting_key::instruction_set), same_kind},
         {"the CPU", counting_cpu(left), counting_cpu(right), "measure both on one CPU model, or on the simulator"}});
}

std::optional<Obstacle> unlike_cpus(const Run& left, const Run& right) {
    if (left.settings.contains(setting_key::ignores_cpus) && right.settings.contains(setting_key::ignores_cpus))
        return std::nullopt;
    return first_difference({{"the number of CPUs that the program saw", left.setting(setting_key::cpus),
                              right.setting(setting_key::cpus), "give both as many, as with `taskset -c 0-3`"}});
}

std::optional<Obstacle> unlike_timing(const Run& old_run, const Run& new_run) {
    const std::string old_model = old_run.setting(setting_key::timing_model);
    const std::string new_model = new_run.setting(setting_key::timing_model);
    if (old_model != new_model)
        return Obstacle{old_model.empty() || new_model.empty() ? "only one run has predicted time"
                                                               : "the runs' times come from different models",
                        "measure both with this release and the same events"};
    if (old_run.machine.timing == new_run.machine.timing) return std::nullopt;
    return Obstacle{"the runs' times are for different machines", "measure again with `--cache-from BASELINE.json`"};
}

std::optional<Obstacle> unlike_readings(const Reading& left, const Reading& right) {
    if (!left.value || !right.value) return std::nullopt;
    const auto source = [](const Reading& reading) {
        return reading.quality == Quality::simulated ? "simulated" : "counted";
    };
    const char* remedy = "measure both with the same backend, options and CPU file";
    std::optional<Obstacle> difference =
        first_difference({{"source", source(left), source(right), remedy},
                          {"meaning", left.meaning, right.meaning, remedy},
                          {"encoding", left.encoding, right.encoding, remedy},
                          {"scope", name_or_empty(left.scope), name_or_empty(right.scope), remedy},
                          {"privilege", name_or_empty(left.privilege), name_or_empty(right.privilege), remedy}});
    if (difference) difference->reason = fmt::format("for '{}' the {}", left.event, difference->reason);
    return difference;
}

}  // namespace countersign
