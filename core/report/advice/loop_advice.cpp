// Changes to one loop, which its stride and its line use point to.

#include "report/layout/sizes.hpp"
#include "savings.hpp"
#include "support/lists.hpp"

#include <countersign/table.hpp>

#include <fmt/core.h>

#include <bit>
#include <cmath>

namespace countersign::report {
namespace {

double stride_of(const Use& use) { return std::abs(static_cast<double>(use.stride_bytes)); }

/// It steps over whole lines, and comes back later for the rest of each.
bool walks_columns(const Run& run, const Use& use) {
    constexpr double most_line_use = 0.55;
    constexpr double longest_unrolling = 16;
    if (use.object == nullptr || line_use_of(use.counts).value_or(1) > most_line_use) return false;
    const auto step = static_cast<double>(use.object->step_bytes.value_or(0));
    const auto element = static_cast<double>(use.object->element_bytes.value_or(0));
    return stride_of(use) >= 2 * line_bytes_of(run) && step < line_bytes_of(run) &&
           stride_of(use) >= longest_unrolling * element;
}

std::optional<Edit> edit_for(const Run& run, const Use& use) {
    const std::optional<MissDiagnosis> why = diagnose(use.counts, run, use.stride_bytes);
    if (!why) return std::nullopt;
    if (why->wait == Wait::prefetch) return Edit::prefetch_earlier;
    if (why->level.empty() || why->cause == Cause::sharing) return std::nullopt;
    // Chance conflicts have no stride, or one that visits every set.
    const bool crowds_sets = use.stride_bytes != 0 && use.stride_bytes % (4 * std::llround(line_bytes_of(run))) == 0;
    const bool is_stream = use.stride_bytes != 0 && stride_of(use) <= line_bytes_of(run);
    if ((why->wait == Wait::conflict || why->cause == Cause::conflict) && use.object != nullptr &&
        (crowds_sets || (is_stream && why->level == "l1d")))
        return Edit::pad_rows;
    return walks_columns(run, use) ? std::optional{Edit::swap_loops} : std::nullopt;
}

Proposal padding(const Run& run, const Uses& uses) {
    const Counts counts = counts_of(uses);
    const Savings savings{run, counts};
    LevelMisses left = savings.misses();
    double most_conflicts = 0;
    for (std::size_t level = 0; level < left.size(); ++level) {
        const double conflicts = count_of(counts, std::string{data_cache_levels[level]} + ".conflict_misses");
        left[level] = std::min(left[level] - conflicts, left[level > 0 ? level - 1 : 0]);
        most_conflicts = std::max(most_conflicts, conflicts);
    }
    const double in_one_set = count_of(counts, event_of(Wait::conflict));
    Saving saving = savings.with_misses(left);
    saving.for_data = std::lerp(saving.for_data, savings.scaled_to(0).for_data,
                                in_one_set / std::max(savings.scaled_to(0).for_data, 1.0));
    const double stride = stride_of(*uses.front());
    const double line = line_bytes_of(run);
    return {Edit::pad_rows,
            stride > line
                ? fmt::format("accesses {} bytes apart in {} share a few cache sets: pad each row to {} bytes",
                              format_count(stride), object_names(uses), format_count(stride + line))
                : fmt::format("lines of {} that are used together share a few cache sets, for {} misses: start each "
                              "array {} bytes further into its page than the one before",
                              object_names(uses), format_count(most_conflicts), format_count(2 * line)),
            saving, uses};
}

Proposal swapping(const Run& run, const Uses& uses) {
    const Counts counts = counts_of(uses);
    const Savings savings{run, counts};
    const double line_use = line_use_of(counts).value_or(1);
    const DataObject& object = *uses.front()->object;
    const auto element = static_cast<double>(object.element_bytes.value_or(sizeof(double)));
    // Two such tiles fit L1.
    const auto side = std::bit_floor(static_cast<std::uint64_t>(std::sqrt(level_bytes(run, 0) / 2 / element)));
    std::vector<std::string> lines;
    for (const Use* use : uses) add_once(lines, std::to_string(use->frame->line));
    LevelMisses left = savings.misses();
    for (double& misses : left) misses = std::min(misses, savings.misses()[0] * line_use);
    // Walked along memory, it is a stream, which may cost less still.
    const Saving as_stream = savings.as_stream(left[0], static_cast<double>(object.bytes.value_or(0)));
    return {Edit::swap_loops,
            fmt::format("accesses to {}{} are {} bytes apart, and use {:.0f}% of each line: swap the loops so that the "
                        "inner one walks along memory, or tile them by {} x {} elements",
                        object_names(uses), lines.size() > 1 ? " on lines " + listed(lines) : "",
                        format_count(stride_of(*uses.front())), 100 * line_use, side, side),
            {std::max(as_stream.for_data, savings.with_misses(left).for_data), savings.scaled_to(line_use).for_tlb},
            uses};
}

Proposal prefetching(const Run& run, const Uses& uses) {
    const Counts counts = counts_of(uses);
    return {Edit::prefetch_earlier,
            fmt::format("the prefetch comes too late to hide the miss: issue it some {:.0f} cycles of work ahead, or "
                        "drop it if the address is not known by then",
                        count_of(run.machine.timing, "latency.memory")),
            {count_of(counts, event_of(Wait::prefetch))},
            uses};
}

}  // namespace

std::vector<Proposal> loop_proposals(const Run& run, Uses& uses) {
    // One edit pads an array for all of its loops.
    std::map<std::tuple<Edit, std::string_view, double>, Uses> edits;
    std::erase_if(uses, [&](const Use* use) {
        const std::optional<Edit> edit = edit_for(run, *use);
        if (edit)
            edits[{*edit, edit == Edit::pad_rows ? "" : std::string_view{use->frame->function},
                   edit == Edit::prefetch_earlier ? 0 : stride_of(*use)}]
                .push_back(use);
        return edit.has_value();
    });
    return mapped(edits, [&](const auto& of) {
        const Edit edit = std::get<Edit>(of.first);
        return (edit == Edit::pad_rows ? padding : edit == Edit::swap_loops ? swapping : prefetching)(run, of.second);
    });
}

}  // namespace countersign::report
