#include "region_folder.hpp"

#include "foreign_markers.hpp"
#include "runtime/overhead.hpp"
#include "runtime/session/session_setup.hpp"
#include "support/default_backends.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace countersign {
namespace {

std::optional<Obstacle> refusal_of(const CounterBackend& backend, const Plugins& plugins) {
    const std::string name{backend.name()};
    if (!backend.traits().snapshots)
        return Obstacle{"backend '" + name + "' cannot count parts of a program",
                        "use " + option_for(Role::hardware) + " or " + option_for(Role::simulation)};
    if (plugins.path_of(name).empty())
        return Obstacle{"backend '" + name + "' exists only in the tool that registered it",
                        "build it as a plugin, which the measured program can load"};
    return std::nullopt;
}

Reading region_reading(const Slice& slice, const PlannedEvent& event, const Plan& plan, const RegionSums& sums,
                       Quality exact) {
    Reading reading{slice, {}, event.name};
    Value& value = reading;
    if (sums.lost_calls == 0) {
        value = value_of(event, plan, sums.tallies, exact);
        const double overhead = subtract_overhead(value, event, sums.costs);
        if (value.value) reading.overhead = overhead;
        return reading;
    }
    value = Value::missing(sums.problem.reason.empty() ? Obstacle{"its counters were lost"} : sums.problem);
    if (sums.lost_calls < sums.calls)
        value.reason = fmt::format("in {} of {} calls, {}", sums.lost_calls, sums.calls, value.reason);
    return reading;
}

/// One caveat for all the regions that `describe` has words for, however many there are.
template <class Describe>
void add_region_caveat(Run& run, const RegionReport& report, std::string_view fact, std::string_view remedy,
                       const Describe& describe) {
    constexpr std::size_t most_named = 5;
    std::vector<std::string> named;
    std::size_t count = 0;
    for (const RegionFacts& region : report.regions) {
        const std::optional<std::string> detail = describe(region);
        if (detail && ++count <= most_named) named.push_back("'" + printable(region.name) + "'" + *detail);
    }
    if (count > most_named) named.push_back(fmt::format("and {} more", count - most_named));
    if (count > 0)
        run.add_caveat(fmt::format("{} region{} {}; {}", fact, count > 1 ? "s" : "", joined(named, ", "), remedy));
}

void add_region_caveats(Run& run, const RegionReport& report) {
    const auto times = [](std::uint64_t count) -> std::optional<std::string> {
        if (count == 0) return std::nullopt;
        return count == 1 ? "" : fmt::format(" ({} times)", count);
    };
    for (const std::string& caveat : report.caveats) run.add_caveat(caveat);
    add_region_caveat(run, report, "unmatched begin: the same thread never ended", "only calls that ended are counted",
                      [&](const RegionFacts& region) { return times(region.unended); });
    add_region_caveat(run, report, "unmatched end: the same thread had not begun", "such an end is ignored",
                      [&](const RegionFacts& region) { return times(region.stray_ends); });
    add_region_caveat(run, report, "other threads worked uncounted while one thread was in",
                      "to count them, use the whole-process scope (countersign_process_region_begin and _end, or "
                      "countersign::ProcessRegion), or mark the region in every thread",
                      [&](const RegionFacts& region) { return times(region.misses_other_threads ? 1 : 0); });
    add_region_caveat(
        run, report, "both thread and whole-process markers add to", "give each scope its own name",
        [&](const RegionFacts& region) { return times(region.covers_thread && region.covers_process ? 1 : 0); });
}

}  // namespace

void prepare_regions(Launch& launch, const Plan& plan, const CounterBackend& backend, const Plugins& plugins,
                     const std::string& request_cpu, const std::vector<std::string>& config_folders) {
    SessionSetup setup{.backend = std::string{backend.name()},
                       .refusal = refusal_of(backend, plugins),
                       .plan = plan,
                       .plugin_folders = plugins.folders(),
                       .cpu = request_cpu};
    for (const std::string& folder : config_folders) {
        std::error_code missing;
        const std::filesystem::path absolute = std::filesystem::canonical(folder, missing);
        if (!missing) setup.config_folders.push_back(absolute);
    }
    save_setup(setup, launch.scratch);
    launch.environment[region_folder_variable] = launch.scratch;
}

void explain_missing_regions(Run& run, const RegionReport& report, const Launch& launch) {
    if (report.was_joined || !has_markers(launch)) return;
    run.add_caveat(
        fmt::format("the command names a program with markers, but none reported; if it is started with a cleared "
                    "environment, as by `env -i` or sudo, pass on {} and LD_PRELOAD",
                    region_folder_variable));
}

void collect_regions(Run& run, const RegionReport& report, Plan plan, const CounterBackend& backend) {
    // A total that has a value proves the event, so that a region's 0 is a true one.
    for (PlannedEvent& event : plan.events)
        if (const Reading* total = event.unproven ? run.reading(event.name) : nullptr) event.unproven = !total->value;
    const Quality exact = backend.traits().simulates ? Quality::simulated : Quality::counted;
    const auto add_rows = [&](const Slice& slice, const RegionSums& sums) {
        run.regions.push_back({slice, sums.calls});
        for (const PlannedEvent& event : plan.events)
            run.readings.push_back(region_reading(slice, event, plan, sums, exact));
    };
    std::map<std::int64_t, std::int64_t> thread_numbers;
    for (const std::int64_t thread : report.threads) thread_numbers.emplace(thread, thread_numbers.size());

    for (const RegionFacts& region : report.regions) {
        if (region.threads.empty()) continue;
        Slice slice{.backend = std::string{backend.name()}, .region = region.name};
        RegionSums total;
        std::map<std::int64_t, const RegionSums*> by_number;
        for (const auto& [thread, sums] : region.threads) {
            total.add(sums);
            if (thread != RegionFacts::unknown_thread) by_number[thread_numbers.at(thread)] = &sums;
        }
        if (is_timed(plan)) {
            // Threads run side by side, so a region took as long as its slowest.
            const RegionSums& slowest = std::ranges::max_element(region.threads, {}, [](const auto& thread) {
                                            return thread.second.tallies.back().count;
                                        })->second;
            total.tallies.back() = slowest.tallies.back();
            total.costs.back() = slowest.costs.back();
        }
        add_rows(slice, total);
        if (report.threads.size() == 1) continue;
        for (const auto& [number, sums] : by_number) {
            slice.thread = number;
            add_rows(slice, *sums);
        }
    }
    add_region_caveats(run, report);
}

}  // namespace countersign
