#include "choice.hpp"

#include <algorithm>

namespace countersign {
namespace {

bool attaches(const StatRequest& request) { return request.pid || !request.cpus.empty(); }

bool has_simulator_option(const StatRequest& request) { return request.caches != Caches{} || request.pages; }

void require_abilities(const StatRequest& request, const CounterBackend& backend) {
    const Traits traits = backend.traits();
    const auto require = [&](bool wanted, bool able, const std::string& ability, const std::string& remedy) {
        if (wanted && !able)
            throw Error{"backend '" + std::string{backend.name()} + "' cannot " + ability + "; " + remedy};
    };
    require(request.pid.has_value(), traits.counts_processes, "count a running process", "use -b perf_event");
    require(!request.cpus.empty(), traits.counts_cpus, "count whole CPUs", "use -b perf_event");
    require(request.interval.has_value(), traits.reads_live, "give a timeline", "use -b perf_event");
    require(!attaches(request), traits.counts_commands, "run a program", "give its saved counts to `eval`");
    require(bool{request.on_profile}, traits.attributes, "say where events happen",
            "use -b simulator or -b perf_event");
    require(request.privilege != Privilege::user, !traits.simulates, "count the kernel", "leave out --kernel");
}

BackendChoice named_backend(const std::string& name, const StatRequest& request, const Context& context) {
    BackendChoice choice{&context.plugins.backend(name)};
    require_abilities(request, *choice.backend);
    if (const std::optional<Obstacle> why = choice.backend->why_unavailable())
        throw Error{"backend '" + name + "' cannot run here: " + why->text()};

    ScheduleRequest wanted = request;
    Selection& selection = wanted.selection;
    // Without a PMU, the default set alone would leave nothing to watch.
    const bool watches = attaches(request) || (request.interval && !choice.backend->traits().simulates);
    if (watches && selection.events.empty() && selection.sets.empty() && selection.metrics.empty())
        selection = {.events = {"task_clock", "page_faults"}, .sets = {"default"}};
    Schedule& schedule = choice.schedule = context.catalog.schedule(wanted, *choice.backend);

    if (choice.backend->traits().simulates) {
        const bool lists_elapsed = std::ranges::count(schedule.events, "elapsed") != 0;
        if (request.time_natively && !lists_elapsed) schedule.events.emplace_back("elapsed");
        if (!request.time_natively && lists_elapsed)
            schedule.uncountable.push_back({"elapsed",
                                            {"a simulated run is much slower than a real one", "add --time"},
                                            std::ranges::count(selection.events, "elapsed") != 0});
    }
    return choice;
}

const UncountableEvent* first_named_uncountable(const Schedule& schedule) {
    const auto found = std::ranges::find(schedule.uncountable, true, &UncountableEvent::named);
    return found != schedule.uncountable.end() ? &*found : nullptr;
}

/// The first that is dead, if that leaves no count of the last level's loads.
const UncountableEvent* dead_last_level(const Schedule& schedule) {
    const UncountableEvent* dead = nullptr;
    for (const std::string& event : schedule.events) {
        if (event != "llc.load_misses" && event != "llc.misses") continue;
        const auto lack = std::ranges::find(schedule.uncountable, event, &UncountableEvent::name);
        if (lack == schedule.uncountable.end()) return nullptr;
        if (dead == nullptr && lack->dead) dead = &*lack;
    }
    return dead;
}

/// Why a schedule is no use: it lacks a named event, the last level, or every cache event (every event, if it has no
/// cache event).
const UncountableEvent* why_useless(const Schedule& schedule) {
    if (const UncountableEvent* named = first_named_uncountable(schedule)) return named;
    if (const UncountableEvent* dead = dead_last_level(schedule)) return dead;
    const auto is_cache_event = [](const std::string& name) {
        return name.starts_with("l1d.") || name.starts_with("l2.") || name.starts_with("llc.");
    };
    const bool has_cache_events = std::ranges::any_of(schedule.events, is_cache_event);
    const UncountableEvent* first = nullptr;
    for (const std::string& event : schedule.events) {
        if (has_cache_events ? !is_cache_event(event) : event == "elapsed") continue;
        const auto lack = std::ranges::find(schedule.uncountable, event, &UncountableEvent::name);
        if (lack == schedule.uncountable.end()) return nullptr;
        if (first == nullptr) first = &*lack;
    }
    return first;
}

BackendChoice because(BackendChoice choice, std::string reason) {
    choice.reason = std::move(reason);
    return choice;
}

BackendChoice automatic_backend(const StatRequest& request, const Context& context) {
    const auto named = [&](const char* name) { return named_backend(name, request, context); };
    if (attaches(request)) return because(named("perf_event"), "only it can watch a running program or CPU");
    if (has_simulator_option(request)) return because(named("simulator"), "a simulator option was given");

    std::optional<BackendChoice> hardware;
    std::string shortfall;
    try {
        hardware = named("perf_event");
        const UncountableEvent* lack = why_useless(hardware->schedule);
        if (lack == nullptr)
            return because(*hardware, hardware->schedule.uncountable.empty() ? "it counts these events here"
                                                                             : "it counts some of these events here");
        shortfall = "perf_event cannot count " + lack->name + ": " + lack->why.reason;
    } catch (const Error& error) {
        shortfall = error.what();
    }

    const bool hardware_will_do = hardware && first_named_uncountable(hardware->schedule) == nullptr;
    try {
        BackendChoice model = named("simulator");
        refuse_uncountable(model.schedule, *model.backend);
        if (!hardware_will_do || why_useless(model.schedule) == nullptr) return because(std::move(model), shortfall);
    } catch (const Error& error) {
        // A fault of the request itself, such as an unknown event, stops both for one reason.
        if (error.what() == shortfall) throw;
        if (!hardware_will_do) throw Error{shortfall + "; and " + error.what()};
        return because(*hardware, error.what());
    }
    return because(*hardware, "the simulator cannot count these events either");
}

}  // namespace

BackendChoice choose_backend(const StatRequest& request, const Context& context) {
    return request.backend == "auto" ? automatic_backend(request, context)
                                     : named_backend(request.backend, request, context);
}

void refuse_uncountable(const Schedule& schedule, const CounterBackend& backend) {
    if (const UncountableEvent* event = first_named_uncountable(schedule))
        throw Error{std::string{backend.name()} + " cannot count " + event->name + ": " + event->why.text()};
}

}  // namespace countersign
