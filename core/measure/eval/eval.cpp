#include <countersign/eval.hpp>
#include "candidate_cpus.hpp"
#include "config/core_types.hpp"
#include "support/default_backends.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

namespace countersign {
namespace {

/// A backend says beside a count what it had to assume, which concerns the whole run.
std::set<std::string> take_assumptions(std::vector<SavedCount>& counts) {
    std::set<std::string> assumptions;
    for (SavedCount& count : counts)
        if (Value& value = count.value; value.value && !value.reason.empty())
            assumptions.insert(Obstacle{std::exchange(value.reason, {}), std::exchange(value.remedy, {})}.text());
    return assumptions;
}

void note_repeated_events(const std::vector<SavedCount>& totals, Run& run) {
    std::set<std::string_view> seen;
    for (const SavedCount& count : totals)
        if (!seen.insert(count.event).second)
            run.add_caveat(fmt::format("the file counts {} more than once; the first count is used", count.event));
}

void note_mixed_privileges(const std::vector<SavedCount>& totals, Run& run) {
    std::set<std::string> user_only;
    std::set<std::string> with_kernel;
    for (const SavedCount& count : totals) {
        const EventSpelling spelling{count.event};
        const PortableEvent* portable = spelling.portable();
        const bool is_hardware =
            portable != nullptr ? portable->source == PortableEvent::Source::pmu : !spelling.base.ends_with("_time");
        if (count.value.value && is_hardware && spelling.privilege != Privilege::kernel)
            (spelling.privilege == Privilege::user ? user_only : with_kernel).insert(spelling.base);
    }
    std::erase_if(user_only, [&](const std::string& name) { return with_kernel.contains(name); });
    if (!user_only.empty() && !with_kernel.empty())
        run.add_caveat(fmt::format("{} leaves out the kernel and {} does not, so a metric over both mixes the two",
                                   *user_only.begin(), *with_kernel.begin()));
}

/// Users of `perf stat -d` would otherwise wonder why its cache events give no metrics.
void note_generic_cache_events(const std::vector<SavedCount>& totals, Run& run) {
    std::vector<std::string> names;
    for (const SavedCount& count : totals) {
        if (!count.value.value) continue;
        const std::string name = EventSpelling{count.event}.base;
        const bool is_generic = lower_case(name).starts_with("llc-") || lower_case(name).starts_with("l1-");
        if (is_generic) add_once(names, name);
    }
    if (!names.empty())
        run.add_caveat(
            fmt::format("what perf counts for {} depends on the CPU and the kernel, so no portable event is taken from "
                        "it; -M can use those names in backquotes",
                        joined(names, ", ")));
}

/// The portable names of the counts that the file spells in perf's way, such as "task-clock:u" and
/// "cpu_atom/branches/".
std::vector<std::string> portable_names_in(const std::vector<SavedCount>& totals) {
    std::vector<std::string> names;
    for (const SavedCount& count : totals) {
        EventSpelling spelling{count.event};
        if (is_core_type(spelling.pmu)) spelling.pmu.clear();
        if (spelling.portable() != nullptr && spelling.privilege != Privilege::kernel)
            names.emplace_back(spelling.portable()->name);
    }
    return names;
}

}  // namespace

Run eval(const EvalRequest& request, const Context& context) {
    const std::string default_reader = default_backend(Role::saved_counts);
    const std::string& backend = request.backend.empty() ? default_reader : request.backend;
    std::vector<SavedCount> counts = context.plugins.backend(backend).load(request.path);
    const std::set<std::string> assumptions = take_assumptions(counts);
    std::vector<SavedCount> totals;
    std::ranges::copy_if(counts, std::back_inserter(totals), [](const SavedCount& count) { return !count.region; });
    const CandidateCpus cpus =
        request.cpu.empty() ? candidate_cpus(totals, context.catalog) : CandidateCpus{{request.cpu}};

    Selection selection = request.selection;
    if (selection.empty()) {
        selection.sets = {"default"};
        // The set of that name has the formulas of the reader's own tool.
        const Run trial = evaluate_on(cpus, {.sets = {default_reader}}, totals, backend, context.catalog);
        if (std::ranges::any_of(trial.metrics, [](const Metric& metric) { return metric.value.has_value(); }))
            selection.sets.emplace_back(default_reader);
    }
    // With only -M, the catalog decides whether the default set is meant, which an added event would rule out.
    if (!selection.events.empty() || !selection.sets.empty())
        std::ranges::move(portable_names_in(totals), std::back_inserter(selection.events));
    Run run = evaluate_on(cpus, selection, counts, backend, context.catalog);
    run.settings[setting_key::file] = request.path;
    for (const std::string& assumption : assumptions) run.add_caveat(assumption);
    note_repeated_events(totals, run);
    note_mixed_privileges(totals, run);
    note_generic_cache_events(totals, run);
    return run;
}

}  // namespace countersign
