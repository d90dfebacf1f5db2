#include "config/config_files.hpp"
#include "draft.hpp"
#include "run/event_names.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <bit>

namespace countersign::importing {
namespace {

std::string family_of(const std::string& key) { return key.substr(0, key.find('.')); }

/// How many of the events of `source` `type` has too, under the same name and code.
std::ptrdiff_t shared_event_count(const CoreType& type, const CoreType& source) {
    return std::ranges::count_if(source.events, [&](const auto& entry) {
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
std::optional<std::string> same_fixed_counter(const CoreType& type, const CoreType& source,
                                              const PortableMapping& mapping) {
    const auto theirs =
        mapping.terms.size() == 1 ? source.events.find(lower_case(mapping.terms[0].name)) : source.events.end();
    if (theirs == source.events.end() || !theirs->second.fixed) return std::nullopt;
    for (const auto& [key, own] : type.events)
        if (own.fixed == theirs->second.fixed && own.event == theirs->second.event && !own.any) return own.name;
    return std::nullopt;
}

void copy_mappings(CoreType& type, const CoreType& source, bool is_base) {
    for (const auto& [name, mapping] : source.portable) {
        if (type.portable.contains(name) || (mapping.terms.empty() && !is_base)) continue;
        std::map<std::string, NativeEvent> combined;
        const auto is_present = [&](const NamedTerm& term) {
            const std::string key = lower_case(EventSpelling{term.name}.base);
            if (const auto own = type.events.find(key); own != type.events.end())
                return own->second.unavailable.empty();
            const auto theirs = source.events.find(key);
            return theirs != source.events.end() && combines_known_masks(type, key, theirs->second) &&
                   combined.insert(*theirs).first->second.event != 0;
        };
        if (is_base || std::ranges::all_of(mapping.terms, is_present)) {
            type.portable.emplace(name, mapping);
            type.events.merge(combined);
        } else if (const auto fixed = same_fixed_counter(type, source, mapping)) {
            type.portable.emplace(name, mapping).first->second.terms = {{*fixed}};
        }
    }
}

/// Other tools' spellings, such as perf's "cache-misses", which `eval` needs to read their counts.
void copy_aliases(CoreType& type, const CoreType& source) {
    for (const auto& [key, alias] : source.aliases)
        if (!type.events.contains(key) && type.events.contains(lower_case(alias.terms.front().name)))
            type.aliases.emplace(key, alias);
}

/// What the vendor's files leave out, but the base knows of the same event code.
void copy_constraints(CoreType& type, const CoreType& base) {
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

void complete_from_shipped(CpuDescription& cpu, const CpuDescription* base, const CoreType& supplement,
                           ConfigFiles& shipped) {
    const bool base_knows_model = base != nullptr && !is_catch_all(*base);
    for (CoreType& type : cpu.core_types) {
        const std::uint32_t all_counters = std::max(type.counters.value_or(0), type.counters_without_smt.value_or(0));
        for (auto& [key, event] : type.events)
            if (event.counters.size() == all_counters) event.counters.clear();

        const auto is_same_type = [&](const CoreType& other) { return other.pmu == type.pmu; };
        if (base != nullptr && std::ranges::any_of(base->core_types, is_same_type)) {
            const CoreType& inherited = *std::ranges::find_if(base->core_types, is_same_type);
            copy_constraints(type, inherited);
            if (base_knows_model) copy_mappings(type, inherited, true);
        }
        std::multimap<std::ptrdiff_t, const CoreType*, std::greater<>> sources;
        for (const CpuFile& cpu_file : shipped.cpu_files())
            if (const CpuDescription& other = shipped.cpu(cpu_file); other.arm == cpu.arm)
                for (const CoreType& source : other.core_types)
                    if (const auto score = shared_event_count(type, source); score > 0) sources.emplace(score, &source);
        for (const auto& [score, source] : sources) {
            copy_mappings(type, *source, false);
            if (!base_knows_model) copy_aliases(type, *source);
        }
        copy_aliases(type, supplement);
        if (!type.counters && base == nullptr && !sources.empty()) type.counters = sources.begin()->second->counters;
    }
}

}  // namespace countersign::importing
