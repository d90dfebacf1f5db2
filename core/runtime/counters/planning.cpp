// Decides how a Counters object's events are counted, without reading any YAML unless they need encodings.

#include "counters_state.hpp"
#include "runtime/catalog_link.hpp"
#include "runtime/session/session.hpp"
#include "support/installed.hpp"
#include "support/text.hpp"

#include <countersign/schedule.hpp>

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
        Obstacle why = event.why;
        if (backend.traits().programs_hardware && why.remedy.find("simulator") != std::string::npos)
            why.remedy = "run this program under `countersign stat -b simulator -- PROGRAM`";
        throw Error{"cannot count '" + printable(event.name) + "' through " + std::string{backend.name()} + ": " +
                    why.text()};
    }
    return std::move(schedule.passes.front());
}

}  // namespace

std::shared_ptr<const BackendPlan> plan_counters(const std::vector<std::string>& events,
                                                 const CountersOptions& options) {
    if (events.empty()) throw Error{Obstacle{"no event was named", "name at least one, such as llc.load_misses"}};
    const Session* session = Session::current();
    const SessionSetup setup = session == nullptr ? SessionSetup{.backend = "perf_event"} : session->setup();
    const bool uses_session = options.backend.empty() || options.backend == "auto" || options.backend == setup.backend;
    const Privilege session_privilege =
        uses_session && !setup.plan.counters.empty() ? setup.plan.counters.front().privilege : Privilege::user;
    ScheduleRequest request{.cpu = uses_session ? setup.cpu : "",
                            .privilege = options.privilege.value_or(session_privilege)};
    if (session != nullptr && uses_session && !options.plugins) {
        if (!setup.refusal.empty()) throw Error{setup.refusal};
        if (request.privilege == session_privilege && plans_all(setup.plan, events)) return session->backend_plan();
    }

    BackendPlan backend_plan{.plugins = options.plugins.value_or(Plugins{setup.plugin_folders}),
                             .backend = uses_session ? setup.backend : options.backend};
    const CounterBackend& backend = backend_plan.plugins.backend(backend_plan.backend);
    // A model has no time of its own, and the catalog says so.
    const bool timed = !backend.traits().simulates && std::ranges::find(events, elapsed_event) != events.end();
    request.selection.events = events;
    if (timed) std::erase(request.selection.events, elapsed_event);
    std::vector<std::string> config_folders = options.config_folders;
    config_folders.insert(config_folders.end(), setup.config_folders.begin(), setup.config_folders.end());

    Plan& plan = backend_plan.plan;
    const std::optional<Plan> by_name = plan_by_name(request, backend);
    plan = by_name ? *by_name : plan_by_catalog(request, config_folders, backend);
    // The catalog spells names its own way, and readings go by the caller's spelling.
    for (const std::string& name : request.selection.events) {
        if (plans_all(plan, {name})) continue;
        const auto spelled = std::ranges::find(plan.events, lower_case(name),
                                               [](const PlannedEvent& event) { return lower_case(event.name); });
        if (spelled == plan.events.end())
            throw Error{Obstacle{"'" + printable(name) + "' is not one event that " + backend_plan.backend + " counts",
                                 "name it as `countersign list events` does"}};
        plan.events.emplace_back(*spelled).name = name;
    }
    if (uses_session)
        std::tie(plan.caches, plan.pages, plan.options) =
            std::tie(setup.plan.caches, setup.plan.pages, setup.plan.options);
    if (timed) plan = with_elapsed(std::move(plan));
    return std::make_shared<BackendPlan>(std::move(backend_plan));
}

}  // namespace countersign
