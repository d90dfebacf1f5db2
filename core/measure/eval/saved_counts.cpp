#include "config/core_types.hpp"
#include "config/resolved_selection.hpp"
#include "run/values.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace countersign {
namespace {

/// What two spellings of one count have in common.
std::string identity_of(std::span<const NativeTerm> terms) {
    std::string identity;
    for (const NativeTerm& term : terms) {
        if (terms.size() > 1) identity += term.sign < 0 ? '-' : '+';
        identity += term.event.unavailable.empty()
                        ? fmt::format("{}/{:x}/{:x}", term.encoding.pmu, term.encoding.config, term.encoding.config1)
                        : lower_case(term.event.name);
    }
    return identity;
}

/// For an event that the CPU file does not have, a term on each core type that goes by its spelling.
std::vector<NativeTerm> terms_by_spelling(const CpuDescription& cpu, const EventSpelling& spelling) {
    const PortableEvent* portable = portable_named(spelling.base);
    if (portable != nullptr && portable->source != PortableEvent::Source::pmu) return {};
    std::string name = portable != nullptr ? std::string{portable->name} : spelling.base;
    for (const std::string& modifier : spelling.modifiers) name += ':' + modifier;
    std::vector<NativeTerm> terms;
    for (const std::string& pmu : core_types_of(cpu))
        if (spelling.pmu.empty() || spelling.pmu == pmu)
            terms.push_back({.event = {.name = fmt::format("{}/{}/", pmu, name), .unavailable = "it has no encoding"},
                             .encoding = {.pmu = pmu},
                             .privilege = spelling.privilege});
    return terms;
}

/// A name, with the ways in which a file may hold its count.
struct SavedName {
    SavedName(const CpuDescription& cpu, const std::string& name) {
        const EventSpelling spelling{name};
        privilege = spelling.privilege;
        const PortableEvent* portable = spelling.portable();
        own_identity = portable != nullptr ? std::string{portable->name}
                                           : fmt::format("{}/{}:{}", spelling.pmu, lower_case(spelling.base),
                                                         joined(spelling.modifiers, ":"));
        try {
            resolution = resolve_event(cpu, spelling);
        } catch (const Error&) {
            // Another tool's modifiers need not be ours; such a count is found by its spelling alone.
            if (portable != nullptr) throw;
        }
        is_portable = portable != nullptr;
        is_known = is_portable || resolution.known();
        for (const NativeTerm& term : resolution.terms) core_types.insert(term.encoding.pmu);
        if (is_core_type(spelling.pmu)) core_types.insert(spelling.pmu);
        if (!resolution.known()) resolution.terms = terms_by_spelling(cpu, spelling);
    }

    std::string own_identity;
    std::optional<Privilege> privilege;
    Resolution resolution;
    /// Those that a count of this name is known to cover.
    std::set<std::string> core_types;
    bool is_portable = false;
    bool is_known = false;
};

/// The core types that a total goes on without, each with a zero of the quality that this leaves it.
using SparedTypes = std::map<std::string, Value>;

std::string name_on_core_type(const NativeTerm& term) {
    const bool says_enough = term.encoding.pmu.empty() || term.event.name.starts_with(term.encoding.pmu);
    return says_enough ? term.event.name : fmt::format("{}/{}/", term.encoding.pmu, term.event.name);
}

/// The counts of one function, or of the whole program.
class SavedSlice {
public:
    void add(const SavedCount& count, const SavedName& name) {
        counts.push_back(&count);
        by_identity_.emplace(name.own_identity, Entry{&count.value, name.privilege});
        if (!name.resolution.terms.empty())
            by_identity_.emplace(identity_of(name.resolution.terms), Entry{&count.value, name.privilege});
    }

    /// Nothing if the file has no part of it, and `unavailable` if it lacks some.
    [[nodiscard]] std::optional<Value> value_of(const SavedName& name, const SparedTypes& spared = {}) const {
        const std::vector<NativeTerm>& terms = name.resolution.terms;
        const Value* whole = find(name.own_identity, name.privilege);
        if (whole != nullptr && whole->value) return *whole;
        if (const Value* same = terms.empty() ? nullptr : find(identity_of(terms), name.privilege)) return *same;
        if (whole != nullptr) return *whole;

        return terms.empty() ? std::nullopt : std::optional{sum_of_terms(name, spared)};
    }

    std::optional<std::string> region;
    std::vector<const SavedCount*> counts;

private:
    struct Entry {
        const Value* value;
        std::optional<Privilege> privilege;
    };

    /// A name without a privilege takes whatever the tool counted, but never the kernel alone.
    [[nodiscard]] const Value* find(const std::string& identity, std::optional<Privilege> privilege) const {
        const auto rank = [&](const Entry& entry) {
            return std::pair{entry.value->value.has_value(), entry.privilege == privilege};
        };
        const Entry* best = nullptr;
        for (auto [each, end] = by_identity_.equal_range(identity); each != end; ++each) {
            const Entry& entry = each->second;
            const bool suits = privilege ? entry.privilege == privilege : entry.privilege != Privilege::kernel;
            if (suits && (best == nullptr || rank(entry) > rank(*best))) best = &entry;
        }
        return best != nullptr ? best->value : nullptr;
    }

    [[nodiscard]] Value sum_of_terms(const SavedName& name, const SparedTypes& spared) const {
        const std::vector<NativeTerm>& terms = name.resolution.terms;
        const auto is_spared = [&](const NativeTerm& term) { return spared.contains(term.encoding.pmu); };
        const bool may_spare = !std::ranges::all_of(terms, is_spared);
        Value sum = Value::of(0, Quality::counted);
        std::vector<std::string> lacking;
        for (const NativeTerm& term : terms) {
            std::vector<const Value*> parts = parts_of(term, name.is_portable);
            const bool is_whole =
                !parts.empty() && std::ranges::all_of(parts, [](const Value* part) { return part->value.has_value(); });
            if (!is_whole && may_spare && is_spared(term)) parts = {&spared.at(term.encoding.pmu)};
            if (parts.empty()) lacking.push_back(name_on_core_type(term));
            for (const Value* part : parts) {
                if (!part->value) return Value::missing({name_on_core_type(term) + ": " + part->reason, part->remedy});
                add_to(sum, *part, term.sign);
            }
        }
        if (!lacking.empty())
            return Value::missing({"the file has no count of " + joined(lacking, " or "), "collect that too"});
        sum.value = std::max(0.0, *sum.value);
        return sum;
    }

    /// The counts that add up to `term`. A portable event may join masks on one counter that the file has one by one.
    [[nodiscard]] std::vector<const Value*> parts_of(const NativeTerm& term, bool may_split) const {
        if (const Value* whole = find(identity_of({&term, 1}), term.privilege)) return {whole};
        constexpr std::uint64_t mask_bits = 0xff00;
        if (!may_split || term.event.umask == 0 || term.event.cmask != 0) return {};
        std::vector<const Value*> parts;
        NativeTerm part;
        part.encoding = term.encoding;
        for (std::uint64_t rest = term.encoding.config & mask_bits; rest != 0; rest &= rest - 1) {
            part.encoding.config = (term.encoding.config & ~mask_bits) | (rest & -rest);
            parts.push_back(find(identity_of({&part, 1}), term.privilege));
            if (parts.back() == nullptr) return {};
        }
        return parts;
    }

    std::multimap<std::string, Entry> by_identity_;
};

/// A core type that ran no cycle adds nothing to any total. One that the file never mentions may, so without it a
/// total is only an estimate; but since every total lacks it alike, their ratios hold for the other types.
SparedTypes spared_types(const CpuDescription& cpu, const std::set<std::string>& covered, const SavedSlice& totals,
                         Run& run) {
    SparedTypes spared;
    for (const std::string& pmu : core_types_of(cpu)) {
        if (!covered.contains(pmu)) {
            spared[pmu] = Value::of(0, Quality::scaled);
            run.add_caveat(
                fmt::format("the file has no counts from {0}, so the totals rest on the other cores alone and are "
                            "marked scaled; count on {0} too",
                            pmu));
        } else if (const auto cycles = totals.value_of({cpu, pmu + "/cycles/"}); cycles && cycles->value == 0) {
            spared[pmu] = *cycles;
        }
    }
    return spared;
}

}  // namespace

Run Catalog::evaluate(const ScheduleRequest& request, std::span<const SavedCount> counts,
                      const std::string& backend) const {
    const auto lock = configs_->lock();
    const CpuFile& cpu_file = configs_->chosen(request.cpu);
    ResolvedSelection selected{{*configs_, cpu_file, CountSource::saved_file}};
    selected.add(request.selection);

    const CpuDescription& described = selected.name_scope().cpu();
    const std::set<std::string> core_types = core_types_in(counts);
    const std::optional<CpuDescription> widened =
        std::ranges::includes(core_types_of(described), core_types)
            ? std::nullopt
            : std::optional{with_core_types(described, {core_types.begin(), core_types.end()})};
    const CpuDescription& cpu = widened ? *widened : described;

    std::map<std::string, SavedName> names;
    const auto saved_name = [&](const std::string& name) -> const SavedName& {
        return names.try_emplace(name, cpu, name).first->second;
    };
    std::vector<SavedSlice> slices;
    std::map<std::optional<std::string>, std::size_t> slice_indexes;
    for (const SavedCount& count : counts) {
        const auto [entry, is_new] = slice_indexes.try_emplace(count.region, slices.size());
        if (is_new) slices.emplace_back().region = count.region;
        slices[entry->second].add(count, saved_name(count.event));
    }
    std::set<std::string> in_file;
    std::set<std::string> covered_types;
    for (const auto& [spelling, name] : names) {
        in_file.insert({name.own_identity, identity_of(name.resolution.terms)});
        covered_types.insert(name.core_types.begin(), name.core_types.end());
    }
    const auto is_in_file = [&](const SavedName& name) {
        const auto has_term = [&](const NativeTerm& term) { return in_file.contains(identity_of({&term, 1})); };
        return in_file.contains(name.own_identity) || std::ranges::any_of(name.resolution.terms, has_term);
    };

    Run run;
    static_cast<MetricRecipes&>(run) = selected.recipes();
    run.machine.cpu = cpu_file.name;
    const SparedTypes spared = core_types.empty()
                                   ? SparedTypes{}
                                   : spared_types(cpu, covered_types, slices[slice_indexes.at(std::nullopt)], run);
    std::vector<Obstacle> absences;
    std::set<std::string> wanted_names;
    for (const WantedEvent& event : selected.events()) {
        const SavedName& name = saved_name(event.name);
        const bool is_unknown = !name.is_known && !is_in_file(name);
        if (is_unknown && event.must_be_known && !request.allow_unknown) throw Error{selected.unknown(event)};
        absences.push_back(
            is_unknown ? selected.unknown(event)
                       : Obstacle{name.resolution.obstacle.value_or(Obstacle{"the file has no count of it"}).reason});
        wanted_names.insert(event.name);
    }
    run.readings.reserve(slices.size() * absences.size() + counts.size());
    for (const SavedSlice& slice : slices) {
        const Slice where{.backend = backend, .region = slice.region};
        for (std::size_t i = 0; i < absences.size(); ++i) {
            const std::string& event = selected.events()[i].name;
            run.readings.push_back(
                {where, slice.value_of(saved_name(event), spared).value_or(Value::missing(absences[i])), event});
        }
        std::set<std::string_view> listed;
        for (const SavedCount* count : slice.counts)
            if (!wanted_names.contains(count->event) && listed.insert(count->event).second)
                run.readings.push_back({where, count->value, count->event});
    }
    compute_metrics(run);
    return run;
}

}  // namespace countersign
