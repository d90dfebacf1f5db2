#include "evidence.hpp"
#include "report/layout/sizes.hpp"
#include "report/sharing.hpp"
#include "support/lists.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace countersign {
namespace {

using namespace report;

/// Of `model_cycles`, once weighed as below.
constexpr double least_saved_share = 0.03;
/// Any program's start takes about this long.
constexpr double least_saved_cycles = 200'000;

/// The saving, less a part for an edit that is long, or that the program may not allow.
double worth_of(const Proposal& proposal) {
    switch (proposal.edit) {
        case Edit::split_fields:
            return 0.8 * proposal.saving.cycles();
        case Edit::field_arrays:
        case Edit::flat_container:
        case Edit::store_in_order:
            return 0.75 * proposal.saving.cycles();
        case Edit::narrow_elements:
        case Edit::tile_passes:
        case Edit::order_code:
            return 0.3 * proposal.saving.cycles();
        default:
            return proposal.saving.cycles();
    }
}

/// A struct is changed for all of its objects. Other data is joined only where one function uses it.
std::vector<Subject> subjects_of(const Uses& uses) {
    std::map<const DataObject*, std::string_view> functions;
    std::map<std::tuple<std::string_view, std::string_view, std::uint64_t, std::string_view>, Uses> alike;
    for (const Use* use : uses) {
        const DataObject* const object = use->object;
        if (object == nullptr || !object->bytes) continue;
        const std::string_view function = functions.try_emplace(object, use->frame->function).first->second;
        const bool is_struct = !object->type.empty() && !object->element_fields.empty();
        alike[{object->type, object->node ? std::string_view{object->node->container} : "",
               object->element_bytes.value_or(0), is_struct ? "" : function}]
            .push_back(use);
    }
    return mapped(alike, [](const auto& of) { return Subject{of.second}; });
}

/// One change of its layout, or those of the ways in which it is walked.
std::vector<Proposal> best_for(const Run& run, const Subject& subject) {
    std::vector<Proposal> best = walk_proposals(run, subject);
    double worth = 0;
    for (const Proposal& proposal : best) worth += worth_of(proposal);
    for (const Proposal& proposal : layout_proposals(run, subject))
        if (worth_of(proposal) > worth) {
            worth = worth_of(proposal);
            best = {proposal};
        }
    return best;
}

/// For the TLB's part of the waiting that no other piece saves.
Proposal huge_pages(const std::vector<Use>& all, const std::vector<Proposal>& others) {
    const auto wait_of = [](const Use* use) { return count_of(use->counts, event_of(Wait::tlb)); };
    std::map<const Use*, double> left;
    for (const Use& use : all)
        if (use.object != nullptr && use.object->kind != ObjectKind::stack) left[&use] = wait_of(&use);
    for (const Proposal& other : others) {
        const double whole = count_of(counts_of(other.uses), event_of(Wait::tlb));
        for (const Use* use : other.uses)
            if (whole > 0 && left.contains(use)) left[use] *= 1 - other.saving.for_tlb / whole;
    }
    Proposal proposal{Edit::huge_pages};
    for (const auto& [use, cycles] : left) proposal.saving.for_tlb += cycles;
    for (const auto& [use, cycles] : left)
        if (cycles > proposal.saving.for_tlb / 50) proposal.uses.push_back(use);
    std::ranges::stable_sort(proposal.uses, std::greater{}, [&](const Use* use) { return left[use]; });
    double bytes = 0;
    for (const DataObject* object : objects_of(proposal.uses)) bytes += static_cast<double>(object->bytes.value_or(0));
    proposal.text = fmt::format(
        "the accesses to {} in {} touch more pages than the TLB holds: use huge pages, with madvise(MADV_HUGEPAGE) or "
        "GLIBC_TUNABLES=glibc.malloc.hugetlb=1",
        format_bytes(bytes), object_names(proposal.uses));
    return proposal;
}

Proposal ordered_code(const std::vector<Use>& all) {
    Uses uses;
    for (const Use& use : all)
        if (use.object == nullptr) uses.push_back(&use);
    return {Edit::order_code,
            "the core waits for instructions: keep the hot code together, as profile-guided optimisation does",
            {count_of(counts_of(uses), event_of(Wait::code)) / 2},
            uses};
}

void add_sharing_advice(const Run& run, double all_cycles, std::vector<Advice>& pieces) {
    for (const SharedLineView& view : shared_line_views(run)) {
        const double share = count_of(view.line->counts, event_of(Wait::sharing)) / all_cycles;
        const auto use = std::ranges::find_if(view.line->uses, &LineUse::line);
        if (share < least_saved_share || use == view.line->uses.end()) continue;
        // What is handed over must still move now and then.
        pieces.push_back({Edit::stop_sharing,
                          fmt::format("{}, {}: {}", view.data, view.kind, view.advice),
                          view.line->sharing == SharingKind::hand_over ? share / 2 : share,
                          use->function,
                          use->file,
                          use->line,
                          {view.data}});
    }
}

}  // namespace

std::vector<Advice> advise(const Run& run) {
    double all_cycles = 0;
    for (const Site& site : run.sites) all_cycles += count_of(site.counts, model_cycles);
    if (all_cycles <= 0 || !run.paths.counts.contains(event_of(Wait::chain))) return {};
    const auto is_slight = [&](const Proposal& proposal) {
        return proposal.uses.empty() ||
               worth_of(proposal) < std::max(least_saved_share * all_cycles, least_saved_cycles);
    };

    const std::vector<Use> all = uses_of(run);
    Uses rest = mapped(all, [](const Use& use) { return &use; });
    std::vector<Proposal> proposals = loop_proposals(run, rest);
    for (const Subject& subject : subjects_of(rest))
        std::ranges::move(best_for(run, subject), std::back_inserter(proposals));
    std::erase_if(proposals, is_slight);
    proposals.push_back(huge_pages(all, proposals));
    proposals.push_back(ordered_code(all));
    std::erase_if(proposals, is_slight);

    std::vector<Advice> pieces = mapped(proposals, [&](const Proposal& proposal) {
        const CallFrame& frame = *proposal.uses.front()->frame;
        return Advice{proposal.edit,
                      proposal.text,
                      proposal.saving.cycles() / all_cycles,
                      frame.function,
                      frame.file,
                      frame.line,
                      mapped(objects_of(proposal.uses), &DataObject::name)};
    });
    add_sharing_advice(run, all_cycles, pieces);
    std::ranges::stable_sort(pieces, std::greater{}, &Advice::saved_share);
    return pieces;
}

}  // namespace countersign
