// Changes to the order in which data is stored or visited, which its waits and its miss curve point to.

#include "report/layout/sizes.hpp"
#include "savings.hpp"

#include <countersign/table.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace countersign::report {
namespace {

/// Most lines come back after about the same amount of other data, as they do in repeated passes and not in lookups.
bool has_cliff(const MissCurve& curve) {
    constexpr double most = 0.7;
    if (!working_set_bytes(curve)) return false;
    const auto reuses = static_cast<double>(curve.front().misses - curve.back().misses);
    return std::ranges::any_of(curve, [&](const MissPoint& point) {
        return static_cast<double>(point.misses) - misses_at(curve, 1.5 * static_cast<double>(point.bytes)) >=
               most * reuses;
    });
}

/// Of an element's pointers to its own type, one is followed at most visits, and far more than all others.
bool is_list(const Subject& subject, double misses) {
    std::uint64_t all = 0;
    std::uint64_t most = 0;
    for (const ObjectField& field : subject.element_fields) {
        all += field.is_link ? field.accesses : 0;
        most = std::max(most, field.is_link ? field.accesses : 0);
    }
    return 5 * most > 4 * all && 2 * static_cast<double>(most) > misses;
}

/// What a pass over the elements would take, were they in one array.
Saving saving_in_array(const Subject& subject, const Savings& savings) {
    const double element = static_cast<double>(subject.element_bytes.value_or(0));
    const double kept = element > 0 ? element / subject.pitch_bytes() : 1;
    return savings.as_stream(savings.misses()[0] * kept, static_cast<double>(subject.bytes.value_or(0)) * kept);
}

std::optional<Proposal> for_container(const Run& run, const Subject& subject) {
    if (!subject.node || !subject.has_nodes()) return std::nullopt;
    const Savings savings{run, subject.counts};
    const std::string& container = subject.node->container;
    const auto bytes = static_cast<double>(subject.bytes.value_or(0));
    const double count = bytes / static_cast<double>(subject.node->bytes);
    const double flat_bytes = count * static_cast<double>(subject.element_bytes.value_or(0));
    const auto proposal = [&](std::string_view edit, Saving saving) {
        return Proposal{Edit::flat_container,
                        fmt::format("{} keeps each of {} {} in a block of its own, {} in all: {}", container,
                                    format_count(count), subject.name(), format_bytes(bytes), edit),
                        saving, subject.uses};
    };
    const bool is_hashed = container.find("unordered") != std::string::npos;
    const bool is_tree = !is_hashed && (container.ends_with("map") || container.ends_with("set"));
    const bool is_looked_up = (is_hashed || is_tree) && !has_cliff(subject.miss_curve);
    if (!is_looked_up && !container.ends_with("list") && !has_cliff(subject.miss_curve)) return std::nullopt;
    if (!is_looked_up)
        return proposal(fmt::format("use a {}std::vector of {}, which is read in order", is_tree ? "sorted " : "",
                                    format_bytes(flat_bytes)),
                        saving_in_array(subject, savings));
    // A chained table reads a bucket, the node before and the node. A tree misses at each level that L2 has no room
    // for.
    const double misses_per_lookup = is_hashed ? 3 : std::max(2.0, 1 + std::log2(bytes / level_bytes(run, 1)));
    return proposal(is_hashed ? "use a table with open addressing, where a lookup misses once and not three times"
                              : fmt::format("a lookup visits about {:.0f} of them, so use a hash table with open "
                                            "addressing, or a B-tree if the order matters",
                                            std::log2(count)),
                    savings.scaled_to(1 / misses_per_lookup));
}

std::optional<Proposal> for_chain(const Run& run, const Subject& subject, const Uses& uses) {
    const Counts counts = counts_of(uses);
    const Savings savings{run, counts};
    if (!is_list(subject, savings.misses()[0]) && !has_cliff(subject.miss_curve)) return std::nullopt;
    return Proposal{
        Edit::store_in_order,
        fmt::format("each miss waits for the one before, in {} of {} that are walked again and again: store "
                    "them in the order of use (an array for a list)",
                    format_bytes(static_cast<double>(subject.bytes.value_or(0))), subject.name()),
        saving_in_array(subject, savings), uses};
}

std::optional<Proposal> for_stream(const Run& run, const Subject& subject, const Uses& uses) {
    constexpr double least_passes = 6;
    const Counts counts = counts_of(uses);
    const Savings savings{run, counts};
    const auto bytes = static_cast<double>(subject.bytes.value_or(0));
    const double passes = savings.misses()[1] * line_bytes_of(run) / bytes;
    if (subject.has_nodes() || passes < least_passes || !has_cliff(subject.miss_curve)) return std::nullopt;
    return Proposal{Edit::tile_passes,
                    fmt::format("{} passes over {} in {} are limited by bandwidth: if they allow it, tile them, and "
                                "do several on each {} while L2 holds it",
                                format_count(passes), format_bytes(bytes), object_names(uses),
                                format_bytes(level_bytes(run, 1) / 2)),
                    savings.with_misses(
                        {savings.misses()[0], savings.misses()[1] / least_passes, savings.misses()[2] / least_passes}),
                    uses};
}

}  // namespace

std::vector<Proposal> walk_proposals(const Run& run, const Subject& subject) {
    if (subject.bytes.value_or(0) == 0) return {};
    if (const std::optional<Proposal> proposal = for_container(run, subject)) return {*proposal};
    Uses chains;
    Uses streams;
    for (const Use* use : subject.uses) {
        const auto waited = [&](Wait wait) { return count_of(use->counts, event_of(wait)); };
        if (waited(Wait::chain) > waited(Wait::overlap) + waited(Wait::bandwidth)) chains.push_back(use);
        if (waited(Wait::bandwidth) > waited(Wait::overlap) + waited(Wait::chain)) streams.push_back(use);
    }
    std::vector<Proposal> proposals;
    for (const auto& proposal : {chains.empty() ? std::nullopt : for_chain(run, subject, chains),
                                 streams.empty() ? std::nullopt : for_stream(run, subject, streams)})
        if (proposal) proposals.push_back(*proposal);
    return proposals;
}

}  // namespace countersign::report
