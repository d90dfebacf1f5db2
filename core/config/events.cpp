#include "events.hpp"

#include "support/default_backends.hpp"
#include "support/lists.hpp"
#include "support/numbers.hpp"

#include <algorithm>

namespace countersign {
namespace {

/// The event-select register's fields, as Intel and AMD lay them out.
std::uint64_t config_of(const NativeEvent& event, bool arm) {
    if (arm) return event.event;
    const auto at = [](std::uint64_t value, unsigned bit) { return value << bit; };
    return (event.event & 0xffU) | at(event.umask & 0xffU, 8) | at(event.edge, 18) | at(event.any, 21) |
           at(event.inv, 23) | at(event.cmask, 24) | at(event.event >> 8U, 32) | at(event.equal, 36) |
           at(event.umask >> 8U, 40);
}

void apply_modifier(NativeEvent& event, const std::string& modifier) {
    const std::size_t split_at = std::min(modifier.find_first_of("=0123456789"), modifier.size());
    const std::string key = modifier.starts_with("config1=") ? "config1" : modifier.substr(0, split_at);
    const std::string_view digits = std::string_view{modifier}.substr(key.size());
    const auto value = [&](std::uint64_t most) {
        if (digits.empty() && most == 1) return most;
        const std::optional<std::uint64_t> number = whole_number_in(digits.substr(digits.starts_with('=') ? 1 : 0));
        if (!number || *number > most)
            throw Error{"modifier '" + modifier + "' of '" + event.name + "' has no fitting value",
                        "give a number up to " + std::to_string(most)};
        return *number;
    };
    const auto is = [&](std::initializer_list<std::string_view> keys) { return std::ranges::count(keys, key) > 0; };
    if (is({"c", "cmask"}))
        event.cmask = static_cast<std::uint32_t>(value(0xff));
    else if (is({"u", "umask"}))
        event.umask = static_cast<std::uint32_t>(value(0xffff));
    else if (is({"event"}))
        event.event = static_cast<std::uint32_t>(value(0xffff));
    else if (is({"e", "edge"}))
        event.edge = value(1) != 0;
    else if (is({"i", "inv"}))
        event.inv = value(1) != 0;
    else if (is({"t", "amt", "any"}))
        event.any = value(1) != 0;
    else if (is({"eq", "equal"}))
        event.equal = value(1) != 0;
    else if (is({"extra", "config1", "offcore_rsp", "ocr_msr_val", "ldlat", "frontend"}))
        event.extra = value(UINT64_MAX);
    else
        throw Error{"'" + modifier + "' is no modifier of '" + event.name + "'",
                    "there are u, k, cmask=N, umask=N, edge, inv, any, equal and extra=N"};
}

/// `name` is in lower case.
const NativeEvent* native_named(const CoreType& type, const std::string& name) {
    if (const auto event = type.events.find(name); event != type.events.end()) return &event->second;
    const auto event = type.events.find(plain_native_name(name));
    return event != type.events.end() ? &event->second : nullptr;
}

std::optional<std::uint64_t> raw_config_in(std::string_view name) {
    return name.starts_with('r') ? whole_number_in(name.substr(1), 16) : std::nullopt;
}

/// A code that was given by number has the constraints of the file's event with that code, or else of its siblings.
void adopt_constraints(NativeTerm& term, const CoreType& type, bool arm) {
    const NativeEvent* like = nullptr;
    for (const auto& [key, event] : type.events) {
        if (!event.unavailable.empty() || !event.leader.empty()) continue;
        const std::uint64_t config = config_of(event, arm);
        const bool sibling = !arm && !event.fixed && !event.alone && (config & 0xff) == (term.encoding.config & 0xff);
        if (config == term.encoding.config || (sibling && like == nullptr)) like = &event;
    }
    if (like == nullptr) return;
    term.event.event = like->event;
    term.event.fixed = like->fixed;
    term.event.alone = like->alone;
    term.event.exclusive = like->exclusive;
    term.event.counters = like->counters;
    term.event.precise = like->precise;
}

void finish(NativeTerm& term, const CpuDescription& cpu, const EventSpelling& spelling) {
    const std::uint64_t config_before = config_of(term.event, cpu.arm);
    for (const std::string& modifier : spelling.modifiers) {
        apply_modifier(term.event, modifier);
        term.event.name += ':' + modifier;
    }
    if (cpu.arm && uses_x86_fields(term.event))
        throw Error{"'" + term.event.name + "' has a modifier that only x86 has", "remove it"};
    if (spelling.privilege) term.privilege = spelling.privilege;
    term.encoding.config |= config_of(term.event, cpu.arm);
    term.encoding.config1 = term.event.extra;
    term.encoding.pmu = cpu.core_types[term.type].pmu;
    // A fixed counter has no fields to modify.
    if (config_of(term.event, cpu.arm) != config_before) term.event.fixed.reset();
}

std::optional<NativeTerm> native_term(const CpuDescription& cpu, std::size_t type_index,
                                      const EventSpelling& spelling) {
    const CoreType& type = cpu.core_types[type_index];
    const std::string name = lower_case(spelling.base);
    NativeTerm term{.type = type_index};
    if (const NativeEvent* exact = native_named(type, lower_case(spelling.whole))) {
        term.event = *exact;
        finish(term, cpu, EventSpelling{""});
    } else if (const NativeEvent* event = native_named(type, name)) {
        term.event = *event;
        finish(term, cpu, spelling);
    } else if (const auto config = raw_config_in(name); config || (name.empty() && !spelling.modifiers.empty())) {
        term.event.name = config ? spelling.base : "cpu";
        term.encoding.config = config.value_or(0);
        finish(term, cpu, spelling);
        adopt_constraints(term, type, cpu.arm);
    } else {
        return std::nullopt;
    }
    term.encoding.counters = term.event.counters;
    return term;
}

/// Terms that are modified a second time, as "cycles:c1" does to the event behind "cycles".
std::vector<NativeTerm> modified(std::vector<NativeTerm> terms, const CpuDescription& cpu,
                                 const EventSpelling& spelling) {
    for (NativeTerm& term : terms) {
        if (!raw_config_in(lower_case(EventSpelling{term.event.name}.base))) term.encoding.config = 0;
        finish(term, cpu, spelling);
    }
    return terms;
}

Resolution resolve_portable(const CpuDescription& cpu, const EventSpelling& spelling, const std::string& name,
                            const std::vector<std::size_t>& types) {
    Resolution resolution;
    std::vector<std::string> meanings;
    std::string lacking;
    for (const std::size_t type : types) {
        const auto found = cpu.core_types[type].portable.find(name);
        if (found == cpu.core_types[type].portable.end()) {
            lacking = cpu.core_types[type].pmu;
            continue;
        }
        const PortableMapping& mapping = found->second;
        if (!mapping.unavailable.empty())
            return {.obstacle = simulate_instead(cpu.name + " cannot count it: " + mapping.unavailable)};
        for (NativeTerm& term : modified(resolve_mapping(cpu, type, mapping), cpu, spelling))
            resolution.terms.push_back(std::move(term));
        const std::string& meaning =
            mapping.meaning.empty() && !mapping.event_class.empty() ? "class " + mapping.event_class : mapping.meaning;
        if (!meaning.empty()) add_once(meanings, meaning);
    }
    if (!lacking.empty() && !resolution.terms.empty())
        return {.obstacle = simulate_instead(
                    cpu.name + " has no event for it on " + lacking,
                    "name one core type, as in " + resolution.terms.front().encoding.pmu + '/' + name + '/')};
    resolution.meaning = joined(meanings, "; ");
    return resolution;
}

}  // namespace

std::vector<NativeTerm> resolve_mapping(const CpuDescription& cpu, std::size_t type, const PortableMapping& mapping) {
    std::vector<NativeTerm> terms;
    for (const NamedTerm& named : mapping.terms) {
        std::optional<NativeTerm> term;
        try {
            term = native_term(cpu, type, EventSpelling{named.name});
        } catch (const Error& error) {
            throw mapping.place.error(error);
        }
        if (!term)
            throw mapping.place.error(
                "'" + mapping.name + "' uses event '" + named.name + "', which CPU '" + cpu.name + "' does not define",
                guess_or(named.name, native_names(cpu), "add it under 'events'"));
        term->sign = named.sign;
        terms.push_back(std::move(*term));
    }
    return terms;
}

NativeTerm leader_of(const CpuDescription& cpu, std::size_t type, const NativeEvent& event) {
    return resolve_mapping(cpu, type, {.name = event.name, .terms = {{event.leader, 0}}, .place = event.place}).front();
}

Resolution resolve_event(const CpuDescription& cpu, const EventSpelling& spelling) {
    std::vector<std::size_t> types;
    for (std::size_t type = 0; type < cpu.core_types.size(); ++type)
        if (spelling.pmu.empty() || spelling.pmu == "cpu" || spelling.pmu == cpu.core_types[type].pmu)
            types.push_back(type);

    if (const PortableEvent* portable = portable_named(spelling.base))
        if (Resolution resolution = resolve_portable(cpu, spelling, std::string{portable->name}, types);
            resolution.known())
            return resolution;
    Resolution resolution;
    for (const std::size_t type : types) {
        const auto& aliases = cpu.core_types[type].aliases;
        if (std::optional<NativeTerm> term = native_term(cpu, type, spelling))
            resolution.terms.push_back(std::move(*term));
        else if (const auto alias = aliases.find(lower_case(spelling.base)); alias != aliases.end())
            resolution.terms.push_back(modified(resolve_mapping(cpu, type, alias->second), cpu, spelling).front());
    }
    return resolution;
}

std::vector<std::string> native_names(const CpuDescription& cpu) {
    std::vector<std::string> names;
    for (const CoreType& type : cpu.core_types) {
        for (const auto& [key, event] : type.events) names.push_back(event.name);
        for (const auto& [key, alias] : type.aliases) names.push_back(alias.name);
    }
    return names;
}

bool uses_x86_fields(const NativeEvent& event) {
    return event.umask != 0 || event.cmask != 0 || event.edge || event.inv || event.any || event.equal;
}

bool is_among(std::span<const std::string> patterns, const NativeEvent& event) {
    const std::string name = lower_case(EventSpelling{event.name}.base);
    return std::ranges::any_of(patterns, [&](const std::string& listed) {
        const std::string pattern = lower_case(listed);
        return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern;
    });
}

}  // namespace countersign
