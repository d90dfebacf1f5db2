#include "planner.hpp"
#include "run/values.hpp"

#include <algorithm>

namespace countersign {
namespace {

void add_term(Reading& sum, const Reading& term, std::int32_t sign) {
    if (!term.encoding.empty() && (sign < 0 || !sum.encoding.empty())) sum.encoding += sign < 0 ? '-' : '+';
    sum.encoding += term.encoding;
    if (term.overhead) sum.overhead = sum.overhead.value_or(0) + sign * *term.overhead;
    add_to(sum, term, sign);
}

}  // namespace

void add_up_split_events(Run& run, std::span<const SplitEvent> events) {
    struct Sum {
        Reading reading;
        std::size_t terms_left;
    };
    std::map<std::string_view, std::pair<const SplitEvent*, std::int32_t>> owners;
    for (const SplitEvent& event : events)
        for (const SplitEvent::Term& term : event.terms) owners[term.name] = {&event, term.sign};

    std::map<std::pair<Slice, const SplitEvent*>, Sum> sums;
    for (const Reading& term : run.readings) {
        const auto owner = owners.find(term.event);
        if (owner == owners.end()) continue;
        const auto [event, sign] = owner->second;
        const Reading zero{
            term.slice(),  Value::of(0, Quality::counted), event->name, {}, {}, {}, term.meaning, term.scope,
            term.privilege};
        Sum& sum = sums.try_emplace({term.slice(), event}, Sum{zero, event->terms.size()}).first->second;
        add_term(sum.reading, term, sign);
        --sum.terms_left;
    }
    std::erase_if(run.readings, [&](const Reading& reading) { return owners.contains(reading.event); });
    for (auto& [key, sum] : sums) {
        Value& value = sum.reading;
        if (sum.terms_left > 0) value = Value::missing({"not every pass counted its part of it", "run it again"});
        // A difference of two runs' counts can fall below zero; a count cannot.
        if (value.value) value.value = std::max(0.0, *value.value);
        run.readings.push_back(std::move(sum.reading));
    }
}

}  // namespace countersign
