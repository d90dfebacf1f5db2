#include "pass.hpp"

#include "child.hpp"
#include "displacement.hpp"
#include "exec_witness.hpp"
#include "measure/regions/foreign_markers.hpp"
#include "measure/regions/region_folder.hpp"
#include "runtime/session/session_setup.hpp"
#include "support/affinity.hpp"
#include "symbols/attribution.hpp"
#include "tally_rows.hpp"
#include "timeline.hpp"
#include "watch.hpp"

#include <algorithm>

namespace countersign {
namespace {

using WallClock = InterruptWatch::Clock;

void watch_until_end(const StatRequest& request, pid_t child, WallClock::time_point start,
                     const std::function<void()>& at_interval) {
    InterruptWatch watch{request.interrupt, child, request.pid.value_or(0)};
    const auto end = request.duration ? start + std::chrono::duration_cast<WallClock::duration>(*request.duration)
                                      : WallClock::time_point::max();
    while (request.interval) {
        // Deadlines are multiples of the interval from the start, so they cannot drift; one that has passed is skipped.
        const auto next = start + *request.interval * ((WallClock::now() - start) / *request.interval + 1);
        if (next >= end) break;
        if (!watch.runs_until(next)) return;
        at_interval();
    }
    watch.runs_until(end);
}

Target target_of(const StatRequest& request) {
    if (request.pid) return {.kind = Target::Kind::process, .pid = *request.pid};
    return {.kind = request.cpus.empty() ? Target::Kind::command : Target::Kind::cpus, .cpus = request.cpus};
}

/// Such a backend's counters belong to the kernel, and follow the command's processes.
bool follows_tasks(const CounterBackend& backend) {
    return backend.traits().programs_hardware && backend.traits().scope == Scope::task;
}

/// Unless the backend has seen for itself.
void note_cpus(Run& run, const StatRequest& request) {
    const std::size_t cpus = (request.command.cpus.empty() ? allowed_cpus() : request.command.cpus).size();
    if (cpus != 0 && !request.attaches()) run.settings.try_emplace(setting_key::cpus, std::to_string(cpus));
}

/// Withdraws the totals and the timeline; the regions were counted from inside.
void withdraw_command_counts(Run& run, const Obstacle& why) {
    for (Reading& reading : run.readings)
        if (!reading.region && reading.event != "elapsed") static_cast<Value&>(reading) = Value::missing(why);
}

}  // namespace

Run run_pass(const Pass& pass, Run run) {
    const StatRequest& request = pass.request;
    Target target = target_of(request);
    const bool counts_command = target.kind == Target::Kind::command;
    const bool has_regions = counts_command && request.regions;
    const Plan region_plan = pass.times ? with_elapsed(pass.plan) : pass.plan;

    // Declared in this order so that the program ends before its counters, and they before their folder.
    const ScratchFolder scratch;
    Sweeper sweeper{scratch.path()};
    const auto counting = request.attributes ? pass.backend.attribute(pass.plan) : pass.backend.count(pass.plan);
    std::optional<Child> child;
    std::optional<ExecWitness> witness;
    if (counts_command || !request.command.arguments.empty()) {
        Launch launch = launch_for(request.command);
        launch.scratch = scratch.path();
        if (has_regions)
            prepare_regions(launch, region_plan, pass.backend, pass.context.plugins, request.cpu,
                            pass.context.catalog.folders());
        // Even without regions, as the real markers would take counters from the PMU.
        if (counts_command) intercept_foreign_markers(launch);
        if (counts_command) counting->prepare(launch);
        child.emplace(launch, request.command, sweeper);
        if (counts_command) target.pid = child->pid();
        if (counts_command && follows_tasks(pass.backend)) witness.emplace(target.pid, std::move(launch));
    }
    counting->start(target);
    const WallClock::time_point start = WallClock::now();
    const bool was_interrupted_at_start = is_interrupted(request);
    if (child) child->release();

    const TallyRows rows{pass.plan, pass.backend, request.cpus};
    Timeline timeline{pass, rows, run};
    const auto add_interval = [&](std::vector<Tally> totals, WallClock::duration since_start) {
        if (const auto why = witness ? witness->objection_so_far() : std::nullopt) timeline.withdraw(*why);
        timeline.add(std::move(totals), since_start);
    };
    watch_until_end(request, child ? child->pid() : 0, start,
                    [&] { add_interval(counting->read(), WallClock::now() - start); });
    if (child) run.exit_status = child->reap();
    const WallClock::duration elapsed = WallClock::now() - start;

    Outcome outcome = counting->finish(run.exit_status);
    if (was_interrupted_at_start && run.exit_status > 128)
        for (std::size_t counter = 0; counter < pass.plan.counters.size(); ++counter)
            outcome.missing[counter] = {"interrupted before the program started"};
    std::vector<Tally> totals = counting->read();
    if (request.interval) add_interval(totals, elapsed);
    timeline.hand_on();
    RegionReport regions =
        has_regions ? read_region_files(scratch.path(), region_plan.counters.size()) : RegionReport{};
    if (regions.has_pinned && totals.size() == pass.plan.counters.size()) {
        // Counts can be handed on, but samples that were never taken cannot.
        if (!request.attributes) add_held_counts(totals, regions, pass.plan);
        withdraw_displaced(outcome, totals, pass.plan);
    }
    rows.add(run.readings, totals, outcome.missing, std::nullopt);
    if (const auto why = witness ? witness->objection(child->usage()) : std::nullopt)
        withdraw_command_counts(run, *why);
    if (pass.times && pass.is_first)
        rows.add_elapsed(run.readings, elapsed - std::chrono::nanoseconds{outcome.preamble_ns}, std::nullopt);
    for (const std::string& caveat : outcome.caveats) run.add_caveat(caveat);
    run.settings.merge(outcome.settings);
    note_cpus(run, request);
    if (has_regions) {
        explain_missing_regions(run, regions, launch_for(request.command));
        add_backend_regions(regions, outcome.regions, region_plan.counters.size());
    }
    collect_regions(run, regions, region_plan, pass.backend);
    rows.describe(run.readings);
    if (request.attributes) add_profile(run, pass.plan, outcome.profile);
    return run;
}

bool is_interrupted(const StatRequest& request) {
    return request.interrupt != nullptr && request.interrupt->requested();
}

void refuse_empty_interruption(const StatRequest& request, const Run& run) {
    const auto is_count = [](const Reading& reading) { return reading.value && reading.event != "elapsed"; };
    if (is_interrupted(request) && run.exit_status > 128 && std::ranges::none_of(run.readings, is_count))
        throw LaunchError{"interrupted before anything was counted", run.exit_status};
}

double time_native_run(const StatRequest& request) {
    Command command = request.command;
    command.output_path = command.error_path = "/dev/null";
    Sweeper sweeper;
    Child child{launch_for(command), command, sweeper};
    const WallClock::time_point start = WallClock::now();
    child.release();
    InterruptWatch{request.interrupt, child.pid(), 0}.runs_until(WallClock::time_point::max());
    child.reap();
    return std::chrono::duration<double, std::nano>{WallClock::now() - start}.count();
}

}  // namespace countersign
