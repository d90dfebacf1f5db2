#include "candidate_cpus.hpp"

#include "config/config_files.hpp"
#include "config/core_types.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <exception>

namespace countersign {
namespace {

/// What the names of saved counts show of the CPU that counted them.
struct CpuSigns {
    /// In lower case, and without PMU, modifiers or "_PS".
    std::set<std::string> native_names;
    std::set<std::string> core_types;
};

CpuSigns signs_in(std::span<const SavedCount> totals) {
    CpuSigns signs{.core_types = core_types_in(totals)};
    for (const SavedCount& count : totals) {
        const EventSpelling spelling{count.event};
        const std::string name = plain_native_name(spelling.base);
        if (name.find('_') != std::string::npos) signs.native_names.insert(name);
        // Arm's PMUs are named after their cores, as in "armv8_pmuv3_0/instructions/".
        const bool is_other_pmu = !spelling.pmu.empty() && spelling.pmu != "cpu" && !is_core_type(spelling.pmu);
        if (is_other_pmu && portable_named(name) != nullptr) signs.native_names.insert(spelling.pmu);
    }
    for (const char* software : {"duration_time", "user_time", "system_time"}) signs.native_names.erase(software);
    return signs;
}

/// How well one CPU file explains the signs.
struct CpuFit {
    CpuFit(const CpuDescription& cpu, const CpuSigns& signs) : name{cpu.name} {
        for (const std::string& event : signs.native_names)
            known_names += std::ranges::any_of(cpu.core_types, [&](const CoreType& type) {
                return type.events.contains(event) || type.aliases.contains(event);
            });
        const std::set<std::string> own_types = core_types_of(cpu);
        std::size_t shared_types = 0;
        for (const std::string& type : signs.core_types) shared_types += own_types.contains(type);
        shares_a_type = shared_types > 0;
        has_all_types = shared_types == signs.core_types.size();
        unshared_types = own_types.size() + signs.core_types.size() - 2 * shared_types;
    }

    /// A CPU file lists only some of its events, but a hybrid one is always marked so.
    [[nodiscard]] std::pair<bool, std::size_t> score() const { return {shares_a_type, known_names}; }

    std::string name;
    std::size_t known_names = 0;
    bool shares_a_type = false;
    bool has_all_types = false;
    std::size_t unshared_types = 0;
};

/// The CPU files with the highest score, if that is above nothing.
std::vector<CpuFit> best_fits(const CpuSigns& signs, ConfigFiles& configs) {
    std::vector<CpuFit> fits;
    std::set<std::string> seen;
    std::pair<bool, std::size_t> best{false, 1};
    for (const CpuFile& cpu_file : configs.cpu_files())
        if (seen.insert(lower_case(cpu_file.name)).second)
            best = std::max(best, fits.emplace_back(configs.cpu(cpu_file), signs).score());
    std::erase_if(fits, [&](const CpuFit& fit) { return fit.score() < best; });
    std::ranges::stable_sort(fits, {}, &CpuFit::unshared_types);
    return fits;
}

/// "a, b, c and 2 more", since all of a vendor's CPUs may fit.
std::string some_of(std::span<const std::string> names) {
    constexpr std::size_t most_named = 5;
    if (names.size() <= most_named) return joined(names, ", ");
    return fmt::format("{} and {} more", joined(names.first(most_named - 1), ", "), names.size() - most_named + 1);
}

bool same_number(std::optional<double> left, std::optional<double> right) {
    if (!left || !right) return left == right;
    // One formula may be written in two ways.
    return std::abs(*left - *right) <= 1e-12 * std::abs(*left);
}

/// The totals, on which the candidates are compared. A gap gets a number, since some functions may have one.
std::vector<SavedCount> sample_of(std::span<const SavedCount> counts) {
    const bool has_functions =
        std::ranges::any_of(counts, [](const SavedCount& count) { return count.region.has_value(); });
    std::vector<SavedCount> sample;
    for (const SavedCount& count : counts) {
        if (count.region) continue;
        sample.push_back(count);
        if (has_functions && !count.value.value)
            sample.back().value = Value::of(static_cast<double>(sample.size()), Quality::counted);
    }
    return sample;
}

/// The readings and metrics of the first run that another has otherwise.
std::set<std::string> disputed_in(std::span<const Run> runs) {
    std::set<std::string> disputed;
    std::map<std::string_view, std::optional<double>> readings;
    for (const Reading& reading : runs.front().readings) readings.emplace(reading.event, reading.value);
    for (const Run& other : runs.subspan(1)) {
        // Each CPU's formulas bring their own events, so a reading that one lacks was just not asked for.
        for (const Reading& reading : other.readings)
            if (const auto own = readings.find(reading.event);
                own != readings.end() && !same_number(own->second, reading.value))
                disputed.insert(reading.event);
        for (const Metric& metric : runs.front().metrics)
            if (const Metric* same = other.metric(metric.name);
                !same_number(metric.value, same != nullptr ? same->value : std::nullopt))
                disputed.insert(metric.name);
    }
    return disputed;
}

/// The definitions go too, so that no later report brings one candidate's values back.
void withhold(const std::set<std::string>& disputed, Run& run) {
    const Obstacle why{"it depends on which CPU counted", "name that with --cpu"};
    for (Reading& reading : run.readings)
        if (disputed.contains(reading.event)) static_cast<Value&>(reading) = Value::missing(why);
    for (MetricDefinition& definition : run.definitions)
        if (disputed.contains(definition.name)) {
            definition.formula.clear();
            definition.unavailable = why.text();
        }
    compute_metrics(run);
}

}  // namespace

CandidateCpus candidate_cpus(std::span<const SavedCount> totals, const Catalog& catalog) {
    const std::string host = catalog.host_cpu();
    CandidateCpus this_machine{
        {host}, fmt::format("the counts are taken to come from this machine's CPU, {}; --cpu names another", host)};
    const CpuSigns signs = signs_in(totals);
    if (signs.native_names.empty() && signs.core_types.empty()) return this_machine;

    ConfigFiles configs{catalog.folders()};
    const CpuFit host_fit{configs.cpu(configs.cpu_file_named(host)), signs};
    if (host_fit.has_all_types && host_fit.known_names == signs.native_names.size()) return this_machine;
    const std::vector<CpuFit> fits = best_fits(signs, configs);
    if (fits.empty())
        return {{generic_cpu}, "no CPU file has the file's events, so no CPU's formulas are used; name one with --cpu"};
    if (host_fit.has_all_types && host_fit.score() == fits.front().score()) return this_machine;

    CandidateCpus cpus;
    for (const CpuFit& fit : fits) cpus.names.push_back(fit.name);
    cpus.caveat =
        fmt::format("the file's events fit {} best, so its formulas and latencies are used; --cpu names another",
                    cpus.names.front());
    return cpus;
}

Run evaluate_on(const CandidateCpus& cpus, const Selection& selection, std::span<const SavedCount> counts,
                const std::string& backend, const Catalog& catalog) {
    const auto evaluate = [&](const std::string& cpu, std::span<const SavedCount> some) {
        return catalog.evaluate({.selection = selection, .cpu = cpu}, some, backend);
    };
    if (cpus.names.size() == 1) {
        Run run = evaluate(cpus.names.front(), counts);
        if (!cpus.caveat.empty()) run.add_caveat(cpus.caveat);
        return run;
    }

    const std::vector<SavedCount> sample = sample_of(counts);
    std::vector<std::string> names;
    std::vector<Run> trials;
    std::exception_ptr first_error;
    for (const std::string& cpu : cpus.names) {
        try {
            trials.push_back(evaluate(cpu, sample));
            names.push_back(cpu);
        } catch (const Error&) {
            // An event or a set that the user names rules out the CPUs without it.
            if (!first_error) first_error = std::current_exception();
        }
    }
    if (trials.empty()) std::rethrow_exception(first_error);

    Run run = evaluate(names.front(), counts);
    if (const std::set<std::string> disputed = disputed_in(trials); !disputed.empty()) withhold(disputed, run);
    if (names.size() > 1) run.machine.cpu = generic_cpu;
    run.add_caveat(fmt::format("the file's events fit {}, so only what holds for each is shown; name one with --cpu",
                               some_of(names)));
    return run;
}

}  // namespace countersign
