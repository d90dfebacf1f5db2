
#include <countersign/hotspots.hpp>
#include <countersign/table.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace countersign {
namespace {

template <std::size_t size>
std::size_t index_of_largest(const std::array<double, size>& values) {
    return static_cast<std::size_t>(std::ranges::max_element(values) - values.begin());
}

}  // namespace

bool is_breakdown(std::string_view event) {
    constexpr std::array endings{".cold_misses", ".capacity_misses", ".conflict_misses", ".strided_misses"};
    return std::ranges::any_of(endings, [&](const char* ending) { return event.ends_with(ending); });
}

std::optional<MissDiagnosis> diagnose(const Counts& counts, const Run& run) {
    constexpr auto causes = names_of(Cause{});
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

std::string advice_for(const MissDiagnosis& diagnosis, std::int64_t stride_bytes) {
    constexpr double line_bytes = 64;
    constexpr double mostly = 0.75;
    const double step = std::abs(static_cast<double>(stride_bytes));
    const std::string apart = format_count(step) + " bytes apart";
    if (diagnosis.cause == Cause::conflict)
        return step > line_bytes ? "accesses " + apart + " share a few cache sets: pad each row by a cache line"
                                 : "lines that are used together share a few cache sets: pad or offset the arrays";
    if (diagnosis.cause == Cause::cold)
        return "the data is touched for the first time: reuse buffers, or touch less memory";
    if (step > line_bytes && diagnosis.hidden_share < mostly)
        return "accesses are " + apart + ": swap the loops so that the inner one walks along memory, or tile them";
    if (step > line_bytes)
        return "accesses are " + apart + ", so most of each line is wasted: swap the loops, or keep this field in an " +
               "array of its own";
    if (diagnosis.hidden_share >= mostly)
        return "a stream that a prefetcher hides: only smaller elements, or more work per pass, will help";
    return "irregular accesses to more data than " + diagnosis.level +
           " holds: store it in the order of use (an array for a list), or make it smaller";
}

}  // namespace countersign
