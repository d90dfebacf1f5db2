#include "checked_backend.hpp"

#include "measure/stat/choice.hpp"

#include <algorithm>
#include <utility>

namespace countersign {

CheckedBackend::CheckedBackend(StatRequest request, bool native, const Context& context)
    : interrupt_{request.interrupt} {
    if (native) choose_own_event(request, context);
    request.regions = false;
    totals_.emplace(request, context);
    request.regions = true;
    if (backend().traits().snapshots) regions_.emplace(request, context);
}

void CheckedBackend::choose_own_event(StatRequest& request, const Context& context) {
    request.selection = {.events = {"llc.misses", "llc.load_misses"}};
    const Measurement portable{request, context};
    const std::optional<Counter> own = portable.backend().own_llc_misses();
    if (!own) throw BackendError{request.backend, "has no LLC misses of its own on this CPU"};

    Reading& event = own_event_.emplace();
    event.encoding = encoding_text({.terms = {{}}}, {.counters = {*own}});
    event.meaning = own->encoding ? "neither llc.misses nor llc.load_misses" : own->name;
    for (const Plan& plan : portable.schedule().passes)
        for (const PlannedEvent& known : plan.events)
            if (own->encoding && encoding_text(known, plan) == event.encoding)
                event.meaning = known.meaning + " (" + known.name + ")";
    const bool knows_name = !own->encoding || !portable.backend().why_not({.name = own->name});
    request.selection = {.events = {knows_name ? own->name : event.encoding}};
    event.event = own->name;
}

bool CheckedBackend::counts_anything() const {
    return std::ranges::any_of(schedule().passes, [](const Plan& plan) { return !plan.events.empty(); });
}

Run CheckedBackend::once() const {
    Run run;
    if (!counts_anything()) {
        for (const UncountableEvent& event : schedule().uncountable)
            run.readings.push_back({Slice{.backend = name()}, Value::missing(event.why), event.name});
    } else {
        run = (regions_ ? regions_ : totals_)->once();
    }
    // Each backend's set-up inside a marked program is different work, so the totals come from a run without it.
    if (!run.regions.empty() && (interrupt_ == nullptr || !interrupt_->requested())) {
        Run marked = std::exchange(run, totals_->once());
        if (run.exit_status == 0) run.exit_status = marked.exit_status;
        for (Reading& reading : marked.readings)
            if (reading.region && reading.is_total()) run.readings.push_back(std::move(reading));
        std::ranges::copy_if(marked.regions, std::back_inserter(run.regions), &Slice::is_total);
        for (const std::string& caveat : marked.caveats) run.add_caveat(caveat);
    }
    if (!own_event_) return run;
    run.settings[setting_key::own_llc_misses_of(name())] = own_event_->event;
    for (Reading& reading : run.readings) {
        reading.event = own_llc_misses_event;
        reading.encoding = own_event_->encoding;
        reading.meaning = own_event_->meaning;
    }
    return run;
}

}  // namespace countersign
