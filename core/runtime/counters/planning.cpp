// Decides how a Counters object's events are counted, without reading any YAML unless they need encodings.

#include <countersign/schedule.hpp>
#include "counters_state.hpp"
#include "runtime/catalog_link.hpp"
#include "runtime/session/session.hpp"
#include "support/default_backends.hpp"
#include "support/installed.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace countersign {
namespace {

bool plans_all(const Plan& plan, const std::vector<std::string>& events) {
    return std::ranges::all_of(events, [&](const std::string& name) {
        return std::ranges::find(plan.events, name, &PlannedEvent::name) != plan.events.end();
    });
}

/// The kernel's own counts mean the same on every CPU.
bool needs_no_encoding(std::string_view event) {
    return event == "task_clock" || event == "page_faults" || event == "context_switches";
}

/// Nothing if the catalog has to encode an event, or to explain why it cannot be counted.
std::optional<Plan> plan_by_name(const ScheduleRequest& request, const CounterBackend& backend) {
    Plan plan;
    for (const std::string& name : request.selection.events) {
        const Counter counter{.name = name, .privilege = request.privilege};
        if ((backend.traits().programs_hardware && !needs_no_encoding(name)) || backend.why_not(counter))
            return std::nullopt;
        plan.events.push_back({.name = name, .terms = {{.counter = static_cast<std::uint32_t>(plan.counters.size())}}});
        plan.counters.push_back(counter);
    }
    return plan;
}

Plan plan_by_catalog(const ScheduleRequest& request, const std::vector<std::string>& config_folders,
                     const CounterBackend& backend) {
    Schedule schedule;
    load_on_demand<decltype(countersign_schedule)>(COUNTERSIGN_MEASURE_LIBRARY, "countersign_schedule")(
        request, config_folders, backend, schedule);
    for (const UncountableEvent& event : schedule.uncountable) {
        if (!event.named) continue;
        Obstacle why =
            event.why.within("cannot count '" + printable(event.name) + "' through " + std::string{backend.name()});
        if (why.simulation_helps)
            why.remedy = "run this program under `countersign stat " + option_for(Role::simulation) + " -- PROGRAM`";
        throw Error{why};
    }
    return std::move(schedule.passes.front());
}

/// The catalog spells names its own way, and readings go by the caller's spelling.
void add_callers_spellings(Plan& plan, const std::vector<std::string>& names, const CounterBackend& backend) {
    for (const std::string& name : names) {
        if (plans_all(plan, {name})) continue;
        const auto spelled = std::ranges::find(plan.events, lower_case(name),
                                               [](const PlannedEvent& event) { return lower_case(event.name); });
        if (spelled == plan.events.end())
            throw Error{"'" + printable(name) + "' is not one event that " + std::string{backend.name()} + " counts",
                        "name it as `countersign list events` does"};
        plan.events.emplace_back(*spelled).name = name;
    }
}

Plan plan_events(ScheduleRequest request, const std::vector<std::string>& config_folders,
                 const CounterBackend& backend) {
    // A model has no time of its own, and the catalog says so.
    const bool timed = !backend.traits().simulates && std::erase(request.selection.events, elapsed_event) > 0;
    std::optional<Plan> plan = plan_by_name(request, backend);
    if (!plan) plan = plan_by_catalog(request, config_folders, backend);
    add_callers_spellings(*plan, request.selection.events, backend);
    return timed ? with_elapsed(std::move(*plan)) : std::move(*plan);
}

/// What `stat` has set up, as far as it holds for the backend that `options` ask for.
SessionSetup setup_for(const CountersOptions& options, const Session* session) {
    SessionSetup setup = session != nullptr ? session->setup() : SessionSetup{};
    if (!options.backend.empty() && options.backend != "auto" && options.backend != setup.backend)
        setup = {
            .backend = options.backend, .plugin_folders = setup.plugin_folders, .config_folders = setup.config_folders};
    if (setup.backend.empty()) setup.backend = default_backend(Role::hardware);
    setup.config_folders.insert(setup.config_folders.begin(), options.config_folders.begin(),
                                options.config_folders.end());
    return setup;
}

}  // namespace

std::shared_ptr<const BackendPlan> plan_counters(const std::vector<std::string>& events,
                                                 const CountersOptions& options) {
    if (events.empty()) throw Error{"no event was named", "name at least one, such as llc.load_misses"};
    const Session* session = Session::current();
    const SessionSetup setup = setup_for(options, session);
    const Privilege usual_privilege =
        setup.plan.counters.empty() ? Privilege::user : setup.plan.counters.front().privilege;
    const Privilege privilege = options.privilege.value_or(usual_privilege);
    if (!options.plugins) {
        if (setup.refusal) throw Error{*setup.refusal};
        // Only a session's setup has events.
        if (privilege == usual_privilege && plans_all(setup.plan, events)) return session->backend_plan();
    }
    const Plugins plugins = options.plugins.value_or(Plugins{setup.plugin_folders});
    Plan plan = plan_events({.selection = {.events = events}, .cpu = setup.cpu, .privilege = privilege},
                            setup.config_folders, plugins.backend(setup.backend));
    plan.caches = setup.plan.caches;
    plan.pages = setup.plan.pages;
    return std::make_shared<BackendPlan>(
        BackendPlan{.plugins = plugins, .backend = setup.backend, .plan = std::move(plan)});
}

}  // namespace countersign
