#include <countersign/hotspots.hpp>
#include <countersign/table.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace countersign {
namespace {

constexpr std::int64_t usual_line_bytes = 64;

template <std::size_t size>
std::size_t index_of_largest(const std::array<double, size>& values) {
    return static_cast<std::size_t>(std::ranges::max_element(values) - values.begin());
}

/// Below L1, scattered pages fill some sets more than others, and no padding cures that. The program's own layout is at
/// fault if it also crowds L1, or if its steps skip half of the sets or more.
bool owns_lower_conflicts(const Counts& counts, const Run& run, std::int64_t stride_bytes) {
    return run.machine.pages != Pages::scattered || (stride_bytes != 0 && stride_bytes % (2 * usual_line_bytes) == 0) ||
           count_of(counts, "l1d.conflict_misses") > count_of(counts, "l1d.capacity_misses");
}

std::optional<MissDiagnosis> diagnose_misses(const Counts& counts, const Run& run, std::int64_t stride_bytes) {
    constexpr auto causes = names_of(Cause{});
    constexpr auto conflict = static_cast<std::size_t>(Cause::conflict);
    // Where a prefetcher would hide every miss, this still leaves something to choose the cause by.
    constexpr double least_exposed_share = 1e-6;
    std::array<double, causes.size()> by_cause{};
    std::array<std::array<double, data_cache_levels.size()>, causes.size()> by_cause_and_level{};
    double all_cycles = 0;
    double hidden_cycles = 0;
    for (std::size_t level = 0; level < data_cache_levels.size(); ++level) {
        const std::string name = data_cache_levels[level];
        const double cycles = run.miss_cycles.empty() ? 1 : count_of(run.miss_cycles, name);
        std::array<double, causes.size()> misses{};
        double total = 0;
        for (std::size_t cause = 0; cause < causes.size(); ++cause)
            total += misses[cause] = count_of(counts, fmt::format("{}.{}_misses", name, causes[cause]));
        if (total <= 0) continue;
        if (level != 0 && !owns_lower_conflicts(counts, run, stride_bytes))
            misses[static_cast<std::size_t>(Cause::capacity)] += std::exchange(misses[conflict], 0);
        const double strided = count_of(counts, name + ".strided_misses");
        const double weight = cycles * std::max(1 - strided / total, least_exposed_share);
        for (std::size_t cause = 0; cause < causes.size(); ++cause)
            by_cause[cause] += by_cause_and_level[cause][level] = weight * misses[cause];
        all_cycles += cycles * total;
        hidden_cycles += cycles * strided;
    }
    if (all_cycles <= 0) return std::nullopt;
    // No order of access avoids a cold miss, so it must not hide a cause that has a cure, as in one walk by columns.
    constexpr double cold_weight = 0.25;
    by_cause[static_cast<std::size_t>(Cause::cold)] *= cold_weight;
    const std::size_t cause = index_of_largest(by_cause);
    return MissDiagnosis{.cause = static_cast<Cause>(cause),
                         .level = data_cache_levels[index_of_largest(by_cause_and_level[cause])],
                         .hidden_share = hidden_cycles / all_cycles};
}

std::string advice_on_misses(const MissDiagnosis& diagnosis, std::int64_t stride_bytes) {
    constexpr double mostly = 0.75;
    const bool skips_lines = std::abs(stride_bytes) > usual_line_bytes;
    const bool is_stream = diagnosis.wait ? diagnosis.wait == Wait::bandwidth : diagnosis.hidden_share >= mostly;
    const std::string apart = format_count(std::abs(static_cast<double>(stride_bytes))) + " bytes apart";
    const bool has_misses = !diagnosis.level.empty();
    if (diagnosis.wait == Wait::conflict || (has_misses && diagnosis.cause == Cause::conflict))
        return skips_lines ? "accesses " + apart + " share a few cache sets: pad each row by a cache line"
                           : "lines that are used together share a few cache sets: pad or offset the arrays";
    if (has_misses && diagnosis.cause == Cause::cold)
        return "the data is touched for the first time: reuse buffers, or touch less memory";
    if (skips_lines && diagnosis.hidden_share < mostly && diagnosis.wait != Wait::chain)
        return "accesses are " + apart + ": swap the loops so that the inner one walks along memory, or tile them";
    if (skips_lines && diagnosis.hidden_share >= mostly)
        return "accesses are " + apart + ", so most of each line is wasted: swap the loops, or keep this field in an " +
               "array of its own";
    if (is_stream) return "a stream, limited by bandwidth: only smaller elements, or more work per pass, will help";
    const std::string too_much =
        has_misses ? "more data than " + diagnosis.level + " holds" : "data that is not cached";
    if (diagnosis.wait == Wait::chain)
        return "each miss waits for the one before, in " + too_much +
               ": store it in the order of use (an array for a list), or do several lookups at once";
    if (diagnosis.wait == Wait::overlap)
        return "the misses already overlap, in " + too_much + ": make it smaller, or sort the accesses";
    return "irregular accesses to " + too_much +
           ": store it in the order of use (an array for a list), or make it smaller";
}

}  // namespace

bool is_breakdown(std::string_view event) {
    constexpr std::array endings{".cold_misses", ".capacity_misses", ".conflict_misses", "sharing_misses",
                                 ".strided_misses"};
    return is_time_event(event) ||
           std::ranges::any_of(endings, [&](const char* ending) { return event.ends_with(ending); });
}

std::optional<MissDiagnosis> diagnose(const Counts& counts, const Run& run, std::int64_t stride_bytes) {
    std::optional<MissDiagnosis> diagnosis = diagnose_misses(counts, run, stride_bytes);
    if (diagnosis)
        diagnosis->shares_falsely = 2 * count_of(counts, false_sharing_misses) > count_of(counts, sharing_misses);
    std::array<double, all_waits.size()> cycles{};
    double all_cycles = 0;
    for (std::size_t wait = 0; wait < cycles.size(); ++wait)
        all_cycles += cycles[wait] = count_of(counts, event_of(all_waits[wait]));
    if (all_cycles <= 0) return diagnosis;
    if (!diagnosis) diagnosis.emplace();
    diagnosis->wait = all_waits[index_of_largest(cycles)];
    diagnosis->tlb_share = count_of(counts, event_of(Wait::tlb)) / all_cycles;
    return diagnosis;
}

std::string advice_for(const MissDiagnosis& diagnosis, std::int64_t stride_bytes) {
    constexpr double notable_share = 0.05;
    const std::string huge_pages = "use huge pages (madvise with MADV_HUGEPAGE)";
    if (diagnosis.cause == Cause::sharing)
        return diagnosis.shares_falsely
                   ? "another thread writes other bytes of the same cache line: keep the two a line apart"
                   : "another thread writes these bytes: share them less often, or give each thread its own";
    if (diagnosis.wait == Wait::sharing)
        return "other threads keep using this cache line: see the shared cache lines for which bytes, and where";
    if (diagnosis.wait == Wait::prefetch)
        return "the prefetch comes too late to hide the miss: issue it some iterations earlier, or drop it if the "
               "address "
               "is not known by then";
    if (diagnosis.wait == Wait::code)
        return "the core waits for instructions: keep the hot code together, as profile-guided optimisation does";
    if (diagnosis.wait == Wait::tlb)
        return "the accesses touch more pages than the TLB holds: put the data on fewer pages, or " + huge_pages;
    std::string advice = advice_on_misses(diagnosis, stride_bytes);
    if (diagnosis.tlb_share < notable_share) return advice;
    return fmt::format("{}; for the {:.0f}% of the wait that is the TLB's, {}", advice, 100 * diagnosis.tlb_share,
                       huge_pages);
}

}  // namespace countersign
