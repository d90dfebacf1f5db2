#include "config/config_files.hpp"
#include "config/events.hpp"
#include "draft.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <bit>

namespace countersign::importing {
namespace {

std::string family_of(const std::string& key) { return key.substr(0, key.find('.')); }

/// How many of the donor's events `type` has too, under the same name and code.
std::ptrdiff_t likeness(const CoreType& type, const CoreType& donor) {
    return std::ranges::count_if(donor.events, [&](const auto& entry) {
        const auto own = type.events.find(entry.first);
        return own != type.events.end() && own->second.event == entry.second.event &&
               own->second.umask == entry.second.umask;
    });
}

/// Whether `event` only combines masks that `type` lists one by one, as the shipped AMD files do.
bool combines_known_masks(const CoreType& type, const std::string& key, const NativeEvent& event) {
    std::uint32_t known = 0;
    for (const auto& [own_key, own] : type.events)
        if (own.event == event.event && std::has_single_bit(own.umask) && family_of(own_key) == family_of(key))
            known |= own.umask;
    return std::popcount(event.umask) > 1 && (event.umask & ~known) == 0 && event.extra == 0;
}

/// The name under which `type` has the fixed counter that `mapping` reads, as small cores call their cycles otherwise.
std::optional<std::string> fixed_twin(const CoreType& type, const CoreType& donor, const PortableMapping& mapping) {
    const auto theirs =
        mapping.terms.size() == 1 ? donor.events.find(lower_case(mapping.terms[0].name)) : donor.events.end();
    if (theirs == donor.events.end() || !theirs->second.fixed) return std::nullopt;
    for (const auto& [key, own] : type.events)
        if (own.fixed == theirs->second.fixed && own.event == theirs->second.event && !own.any) return own.name;
    return std::nullopt;
}

void borrow_mappings(CoreType& type, const CoreType& donor, bool is_base) {
    for (const auto& [name, mapping] : donor.portable) {
        if (type.portable.contains(name) || (mapping.terms.empty() && !is_base)) continue;
        std::map<std::string, NativeEvent> combined;
        const auto is_present = [&](const NamedTerm& term) {
            const std::string key = lower_case(EventSpelling{term.name}.base);
            if (const auto own = type.events.find(key); own != type.events.end())
                return own->second.unavailable.empty();
            const auto theirs = donor.events.find(key);
            return theirs != donor.events.end() && combines_known_masks(type, key, theirs->second) &&
                   combined.insert(*theirs).first->second.event != 0;
        };
        if (is_base || std::ranges::all_of(mapping.terms, is_present)) {
            type.portable.emplace(name, mapping);
            type.events.merge(combined);
        } else if (const auto twin = fixed_twin(type, donor, mapping)) {
            type.portable.emplace(name, mapping).first->second.terms = {{*twin}};
        }
    }
}

/// Other tools' spellings, such as perf's "cache-misses", which `eval` needs to read their counts.
void borrow_aliases(CoreType& type, const CoreType& donor) {
    for (const auto& [key, alias] : donor.aliases)
        if (!type.events.contains(key) && type.events.contains(lower_case(alias.terms.front().name)))
            type.aliases.emplace(key, alias);
}

/// What the vendor's files leave out, but the base knows of the same event code.
void borrow_constraints(CoreType& type, const CoreType& base) {
    for (auto& [key, event] : type.events)
        for (const auto& [base_key, known] : base.events) {
            if (known.event != event.event || !event.unavailable.empty()) continue;
            event.exclusive = event.exclusive || known.exclusive;
            if (base_key == key && !event.fixed) event.fixed = known.fixed;
        }
}

}  // namespace

bool is_catch_all(const CpuDescription& cpu) {
    return std::ranges::any_of(cpu.matches,
                               [](const CpuMatch& match) { return match.models.empty() && match.parts.empty(); });
}

void borrow_from_shipped(CpuDescription& cpu, const CpuDescription* base, const CoreType& supplement,
                         Library& shipped) {
    const bool base_knows_model = base != nullptr && !is_catch_all(*base);
    for (CoreType& type : cpu.core_types) {
        const std::uint32_t all_counters = std::max(type.counters.value_or(0), type.counters_without_smt.value_or(0));
        for (auto& [key, event] : type.events)
            if (event.counters.size() == all_counters) event.counters.clear();

        const auto is_same_type = [&](const CoreType& other) { return other.pmu == type.pmu; };
        if (base != nullptr && std::ranges::any_of(base->core_types, is_same_type)) {
            const CoreType& inherited = *std::ranges::find_if(base->core_types, is_same_type);
            borrow_constraints(type, inherited);
            if (base_knows_model) borrow_mappings(type, inherited, true);
        }
        std::multimap<std::ptrdiff_t, const CoreType*, std::greater<>> donors;
        for (const Heading& heading : shipped.headings())
            if (const CpuDescription& other = shipped.cpu(heading); other.arm == cpu.arm)
                for (const CoreType& donor : other.core_types)
                    if (const auto score = likeness(type, donor); score > 0) donors.emplace(score, &donor);
        for (const auto& [score, donor] : donors) {
            borrow_mappings(type, *donor, false);
            if (!base_knows_model) borrow_aliases(type, *donor);
        }
        borrow_aliases(type, supplement);
        if (!type.counters && base == nullptr && !donors.empty()) type.counters = donors.begin()->second->counters;
    }
}

}  // namespace countersign::importing
