#include <countersign/hotspots.hpp>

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
    return diagnosis;
}

}  // namespace countersign
