#include <countersign/doctor.hpp>
#include "run/event_names.hpp"
#include "support/installed.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace countersign {
namespace {

constexpr int checked_pages = 4000;

struct KnownAnswer {
    std::string event;
    /// Whether the workload causes exactly one per page, rather than at least one.
    bool is_exact;
};

const UncountableEvent* lack_of(const Schedule& schedule, const std::string& event) {
    const auto found = std::ranges::find(schedule.uncountable, event, &UncountableEvent::name);
    return found != schedule.uncountable.end() ? &*found : nullptr;
}

Measurement fresh_pages_measurement(const std::string& backend, std::vector<std::string> events, int pages,
                                    const Context& context) {
    StatRequest request;
    request.backend = backend;
    request.selection.events = std::move(events);
    // Of one length, so that the two runs differ in nothing else.
    request.command.arguments = {helper_path("fresh-pages"), fmt::format("{:06}", pages)};
    return {request, context};
}

void check_known_answers(Diagnosis& diagnosis, const std::vector<KnownAnswer>& answers, const Context& context) {
    const std::vector<std::string> events = mapped(answers, &KnownAnswer::event);
    const Run idle = fresh_pages_measurement(diagnosis.backend, events, 0, context).once();
    const Run busy = fresh_pages_measurement(diagnosis.backend, events, checked_pages, context).once();

    std::vector<std::string> evidence;
    for (const KnownAnswer& answer : answers) {
        const Reading& before = *idle.reading(answer.event);
        const Reading& after = *busy.reading(answer.event);
        if (!before.value || !after.value) {
            const Reading& lost = after.value ? before : after;
            diagnosis.obstacle = {answer.event + ": " + lost.reason, lost.remedy};
            continue;
        }
        const double added = *after.value - *before.value;
        const std::string result = fmt::format("{:.0f} {}", added, answer.event);
        if (added < 0.98 * checked_pages || (answer.is_exact && added > 1.02 * checked_pages))
            diagnosis.obstacle = {
                fmt::format("it counted {} for {} fresh pages, which is wrong", result, checked_pages),
                "use another backend"};
        else
            evidence.push_back(after.quality == Quality::scaled ? result + " (scaled)" : result);
    }
    if (evidence.empty()) return;
    diagnosis.evidence = fmt::format("{} fresh pages gave {}", checked_pages, joined(evidence, " and "));
    diagnosis.health = diagnosis.obstacle.reason.empty() ? Health::works : Health::limited;
}

/// Every portable event of the PMU is tried, since a hypervisor may filter any of them.
std::optional<Obstacle> why_some_are_dead(const CounterBackend& backend, const Context& context) {
    ScheduleRequest request{.passes = true};
    for (const PortableEvent& event : portable_events())
        if (event.source == PortableEvent::Source::pmu) request.selection.events.emplace_back(event.name);
    std::vector<std::string> names;
    Obstacle why;
    for (const UncountableEvent& event : context.catalog.schedule(request, backend).uncountable) {
        if (event.kind != UncountableEvent::Kind::dead) continue;
        names.push_back(event.name);
        why = event.why;
    }
    if (names.empty()) return std::nullopt;
    return Obstacle{"no " + joined(names, ", ") + ": " + why.reason, why.remedy};
}

}  // namespace

Diagnosis diagnose(const std::string& backend, const Context& context) {
    Diagnosis diagnosis{.backend = backend};
    try {
        const CounterBackend& plugin = context.plugins.backend(backend);
        if (const std::optional<Obstacle> why = plugin.why_unavailable()) return {.backend = backend, .obstacle = *why};
        if (!plugin.traits().counts_commands) return {backend, Health::works, "it loads, and counts no program itself"};

        std::vector<KnownAnswer> answers{{plugin.traits().simulates ? "l1d.load_misses" : "page_faults", true},
                                         {"instructions", false}};
        const Schedule schedule =
            fresh_pages_measurement(backend, {answers[0].event, answers[1].event, "llc.misses", "llc.load_misses"}, 0,
                                    context)
                .schedule();
        const UncountableEvent* lack = lack_of(schedule, "instructions");
        if (lack == nullptr && lack_of(schedule, "llc.load_misses") != nullptr) lack = lack_of(schedule, "llc.misses");
        if (lack != nullptr) diagnosis.obstacle = {"no cache events: " + lack->why.reason, lack->why.remedy};
        if (const std::optional<Obstacle> dead = why_some_are_dead(plugin, context)) diagnosis.obstacle = *dead;
        std::erase_if(answers, [&](const KnownAnswer& answer) { return lack_of(schedule, answer.event) != nullptr; });
        if (!answers.empty()) check_known_answers(diagnosis, answers, context);
    } catch (const Error& error) {
        return {.backend = backend, .obstacle = error.obstacle()};
    }
    return diagnosis;
}

}  // namespace countersign
