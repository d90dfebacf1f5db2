#include <countersign/hotspots.hpp>
#include <countersign/stat.hpp>
#include "child.hpp"
#include "choice.hpp"
#include "measure/regions/foreign_markers.hpp"
#include "pass.hpp"
#include "plan/planner.hpp"
#include "repeatable_input.hpp"
#include "support/machine.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>

namespace countersign {
namespace {

void refuse_contradictions(const StatRequest& request) {
    const auto refuse = [](bool holds, const char* message) {
        if (holds) throw Error{message};
    };
    refuse(request.pid && !request.cpus.empty(), "a process and CPUs cannot be counted at once; keep -p or -a");
    refuse(request.repeats == 0, "there must be at least one repeat");
    refuse(request.interval && request.interval->count() <= 0, "an interval must be longer than 0");
    refuse(request.interval && (request.repeats > 1 || request.passes),
           "a timeline is of one run; leave out -I, or -r and --passes");
    refuse(request.duration && (!request.attaches() || !request.command.arguments.empty()),
           "--duration is for -p and -a without a program; to limit a program, run it under `timeout`");
    if (!request.attaches() || !request.command.arguments.empty()) launch_for(request.command);
    for (const int cpu : request.cpus)
        if (!host_sockets().contains(cpu)) throw Error{fmt::format("CPU {} is not online", cpu), "see `lscpu`"};
}

/// Gives every total each of the schedule's events, and puts all rows in the schedule's order.
void complete_readings(Run& run, const Schedule& schedule, const std::string& backend) {
    std::map<std::string_view, std::size_t> event_order;
    for (const std::string& event : schedule.events) event_order.try_emplace(event, event_order.size());
    std::map<Slice, std::size_t> slice_order{{Slice{.backend = backend}, 0}};
    std::vector<std::vector<Reading>> slices(1);
    for (Reading& reading : run.readings) {
        const std::size_t index = slice_order.try_emplace(reading.slice(), slices.size()).first->second;
        if (index == slices.size()) slices.emplace_back();
        slices[index].push_back(std::move(reading));
    }
    for (const auto& [slice, index] : slice_order) {
        if (!slice.is_total()) continue;
        for (const UncountableEvent& event : schedule.uncountable)
            slices[index].push_back({slice, Value::missing(event.why), event.name});
    }
    run.readings.clear();
    for (std::vector<Reading>& rows : slices) {
        std::ranges::stable_sort(rows, {}, [&](const Reading& reading) { return event_order[reading.event]; });
        std::ranges::move(rows, std::back_inserter(run.readings));
    }
}

/// Moves the sites of the median repeat to the first, from which they are kept.
void keep_median_sites(std::vector<Run>& repeats) {
    const std::vector<std::string> events = recorded_events(repeats.front());
    if (events.empty()) return;
    std::vector<std::pair<double, std::size_t>> totals;
    for (const Run& repeat : repeats) {
        totals.emplace_back(0, totals.size());
        for (const Site& site : repeat.sites) totals.back().first += count_of(site.counts, events.front());
    }
    std::ranges::sort(totals);
    std::swap<AnalysisResults>(repeats.front(), repeats[totals[(totals.size() - 1) / 2].second]);
}

}  // namespace

Measurement::Measurement(StatRequest request, Context context)
    : request_{std::move(request)}, context_{std::move(context)} {
    refuse_contradictions(request_);
    if (request_.passes && request_.regions && !request_.command.arguments.empty())
        request_.marked |= has_markers(launch_for(request_.command));
    BackendChoice choice = choose_backend(request_, context_);
    backend_ = choice.backend;
    schedule_ = std::move(choice.schedule);

    utsname system{};
    ::uname(&system);
    static_cast<MetricRecipes&>(blank_) = schedule_.recipes;
    blank_.command = request_.command.arguments;
    blank_.machine = {.cpu = schedule_.cpu, .host = system.nodename, .architecture = system.machine};
    blank_.rank = request_.rank;
    blank_.caveats = schedule_.caveats;
    if (!choice.reason.empty()) blank_.settings[setting_key::backend_choice] = choice.reason;
    if (request_.pid) blank_.settings[setting_key::pid] = std::to_string(*request_.pid);
    if (backend_->traits().simulates) {
        choose_model_caches(blank_, request_, schedule_);
        blank_.machine.pages = request_.pages.value_or(backend_->traits().default_pages);
        blank_.machine.timing = schedule_.timing;
    }
    if (backend_->traits().simulates && request_.interval)
        blank_.add_caveat("the timeline's times are those of the simulation, which is much slower than a real run");
    for (Plan& plan : schedule_.passes) {
        plan.caches = blank_.machine.caches;
        plan.pages = blank_.machine.pages.value_or(plan.pages);
        plan.timing = blank_.machine.timing;
        plan.period = request_.period;
        plan.per_thread = request_.per_thread;
        plan.allocators = request_.allocators;
        if (!backend_->traits().simulates) plan.sampled_region = request_.sampled_region;
    }
}

bool Measurement::wants_elapsed() const {
    return !backend_->traits().simulates && std::ranges::count(schedule_.events, "elapsed") != 0;
}

Run Measurement::once() const {
    std::vector<Run> passes;
    for (const Plan& plan : schedule_.passes) {
        if (!passes.empty() && is_interrupted(request_)) {
            passes.back().add_caveat("interrupted, so the events of later passes are missing");
            break;
        }
        passes.push_back(run_pass({request_, context_, *backend_, plan, wants_elapsed(), passes.empty()}, blank_));
    }
    Run run = combine_repeats(std::move(passes));
    add_up_split_events(run, schedule_.split);
    complete_readings(run, schedule_, std::string{backend_->name()});
    return run;
}

Run stat(StatRequest request, const Context& context) {
    std::optional<RepeatableInput> input;
    if (request.command.input == nullptr && (request.repeats > 1 || request.passes || request.time_natively))
        request.command.input = &input.emplace();
    const Measurement measurement{request, context};
    refuse_uncountable(measurement.schedule(), measurement.backend());

    std::vector<Run> repeats;
    repeats.push_back(measurement.once());
    refuse_empty_interruption(request, repeats.front());
    // A repeat that ends otherwise did other work, so its counts do not belong in the median.
    while (repeats.size() < request.repeats && !is_interrupted(request)) {
        Run repeat = measurement.once();
        if (repeat.exit_status != repeats.front().exit_status || is_interrupted(request)) {
            repeats.front().add_caveat(
                fmt::format("repeat {} of {} ended with status {}, and only those before it count", repeats.size() + 1,
                            request.repeats, repeat.exit_status));
            repeats.front().exit_status = repeat.exit_status;
            break;
        }
        repeats.push_back(std::move(repeat));
    }
    if (repeats.size() > 1) keep_median_sites(repeats);
    Run run = combine_repeats(std::move(repeats));

    if (request.time_natively && measurement.backend().traits().simulates && !is_interrupted(request)) {
        run.readings.push_back({Slice{.backend = std::string{measurement.backend().name()}},
                                Value::of(time_native_run(request), Quality::counted), "elapsed"});
        run.readings.back().meaning = "wall time of one more run, not simulated";
    }
    if (!measurement.backend().traits().simulates && (request.caches != Caches{} || request.pages))
        run.add_caveat("the caches and pages that were asked for apply only to a simulation, and this is none");
    if (input) input->finish();
    compute_metrics(run);
    return run;
}

}  // namespace countersign
