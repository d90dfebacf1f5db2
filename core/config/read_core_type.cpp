#include "events.hpp"
#include "reading.hpp"

namespace countersign {
namespace {

std::uint32_t field_at(const Yaml& entry, std::string_view key, std::uint32_t most) {
    const Yaml* value = entry.find(key);
    return value != nullptr ? static_cast<std::uint32_t>(value->whole(0, most)) : 0;
}

NativeEvent read_unencoded_event(const Yaml& entry) {
    entry.allow_keys({"unavailable", "via", "description", "source"});
    NativeEvent event{.name = entry.key(), .description = entry.text_at("description"), .place = entry.place()};
    overlay(event.via, entry, "via", [](const Yaml& name) { return name.text(); });
    event.unavailable = entry.text_at("unavailable", "the CPU file has no encoding for it");
    return event;
}

NativeEvent read_event(const Yaml& entry, bool arm) {
    entry.allow_keys({"event", "umask", "cmask", "edge", "inv", "any", "equal", "extra", "counters", "fixed", "alone",
                      "exclusive", "precise", "sampled_only", "leader", "unavailable", "via", "description", "source"});
    if (entry.find("unavailable") != nullptr || entry.find("via") != nullptr) return read_unencoded_event(entry);
    NativeEvent event{.name = entry.key(),
                      .description = entry.text_at("description"),
                      .event = static_cast<std::uint32_t>(entry.at("event").whole(0, arm ? 0xffff : 0xfff)),
                      .umask = field_at(entry, "umask", 0xffff),
                      .cmask = field_at(entry, "cmask", 0xff),
                      .edge = entry.flag_at("edge"),
                      .inv = entry.flag_at("inv"),
                      .any = entry.flag_at("any"),
                      .equal = entry.flag_at("equal"),
                      .precise = entry.flag_at("precise"),
                      .sampled_only = entry.flag_at("sampled_only"),
                      .alone = entry.flag_at("alone"),
                      .exclusive = entry.flag_at("exclusive"),
                      .leader = entry.text_at("leader"),
                      .place = entry.place()};
    if (arm && uses_x86_fields(event))
        throw entry.error("event '" + event.name + "' sets a field that only x86 has", "give just its 'event' number");
    if (const Yaml* extra = entry.find("extra")) event.extra = extra->whole();
    if (entry.find("fixed") != nullptr) event.fixed = field_at(entry, "fixed", most_counters - 1);
    if (const Yaml* counters = entry.find("counters"))
        for (const auto& [first, last] : read_ranges(*counters, most_counters - 1))
            for (std::uint32_t counter = first; counter <= last; ++counter) event.counters.push_back(counter);
    return event;
}

std::vector<NamedTerm> read_terms(const Yaml& value) {
    std::vector<NamedTerm> terms;
    const std::string& text = value.text();
    // A minus needs a blank before it, since names may hold hyphens.
    const auto is_sign = [&](std::size_t at) {
        return text[at] == '+' || (text[at] == '-' && at > 0 && trimmed(text.substr(at - 1, 1)).empty());
    };
    std::int32_t sign = 1;
    for (std::size_t start = 0, end = 0; end <= text.size(); ++end) {
        if (end < text.size() && !is_sign(end)) continue;
        const std::string name{trimmed(std::string_view{text}.substr(start, end - start))};
        if (name.empty() || name.find_first_of(" *()") != std::string::npos)
            throw value.error("'" + text + "' is not a sum or difference of events",
                              "write A + B - C here, and other arithmetic as a metric");
        terms.push_back({name, sign});
        sign = text[end] == '-' ? -1 : 1;
        start = end + 1;
    }
    return terms;
}

PortableMapping read_mapping(const Yaml& entry) {
    PortableMapping mapping{.name = lower_case(entry.key()), .place = entry.place()};
    if (const PortableEvent* portable = portable_named(mapping.name);
        portable == nullptr || portable->name != mapping.name)
        throw entry.error("'" + entry.key() + "' is no portable event",
                          guess_or(entry.key(), portable_names(), "`countersign list events` shows them"));
    if (!entry.is_map()) {
        mapping.terms = read_terms(entry);
        return mapping;
    }
    entry.allow_keys({"count", "meaning", "class", "unavailable", "source"});
    mapping.meaning = entry.text_at("meaning");
    mapping.unavailable = entry.text_at("unavailable");
    if (mapping.unavailable.empty())
        mapping.terms = read_terms(entry.at("count"));
    else if (entry.find("count") != nullptr)
        throw entry.error("'" + entry.key() + "' has both 'count' and 'unavailable'", "keep one");

    static constexpr std::array<std::string_view, 9> classes{"L1", "L2", "U", "A", "R", "D", "P", "F", "S"};
    constexpr std::size_t classes_below_llc = 3;
    if (const Yaml* letter = entry.find("class")) {
        const std::size_t index = letter->choice(classes);
        mapping.event_class = classes[index];
        if (index < classes_below_llc && mapping.name.starts_with("llc.") && !mapping.terms.empty())
            throw letter->error("an event of class " + mapping.event_class + " cannot stand behind '" + mapping.name +
                                    "', which means this thread's use of the last level",
                                "map another event, or say 'unavailable: REASON'");
    }
    return mapping;
}

}  // namespace

void read_core_type(const Yaml& document, CoreType& type, bool arm) {
    const auto read_count = [&](std::string_view key, std::optional<std::uint32_t>& count) {
        if (const Yaml* value = document.find(key)) count = static_cast<std::uint32_t>(value->whole(1, most_counters));
    };
    read_count("counters", type.counters);
    read_count("counters_without_smt", type.counters_without_smt);
    read_count("extra_registers", type.extra_registers);
    overlay(type.events, document, "events", [&](const Yaml& entry) { return read_event(entry, arm); });
    overlay(type.portable, document, "portable", read_mapping);
    overlay(type.aliases, document, "aliases", [](const Yaml& entry) {
        return PortableMapping{.name = entry.key(), .terms = {{entry.text()}}, .place = entry.place()};
    });
}

}  // namespace countersign
