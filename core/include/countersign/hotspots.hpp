#pragma once

#include <countersign/run.hpp>

#include <optional>
#include <string>
#include <vector>

namespace countersign {

inline constexpr std::array<const char*, 3> data_cache_levels{"l1d", "l2", "llc"};

/// 0 if nothing was counted for `event` there.
[[nodiscard]] COUNTERSIGN_API double count_of(const Counts& counts, const std::string& event);
COUNTERSIGN_API void add_counts(Counts& sum, const Counts& more);
/// The reverse, which leaves no count below 0.
COUNTERSIGN_API void take_counts(Counts& sum, const Counts& part);
/// Bytes used over bytes fetched into L1; nothing if no line was followed there.
[[nodiscard]] COUNTERSIGN_API std::optional<double> line_use_of(const Counts& counts);

/// What the sites of `run` have counts for. The first ranks them: `exposed_cycles`, else `model_cycles`, else the first
/// event.
[[nodiscard]] COUNTERSIGN_API std::vector<std::string> recorded_events(const Run& run);
/// Puts the sites and objects of `run` in order, heaviest first.
COUNTERSIGN_API void sort_hotspots(Run& run, const std::string& event);
/// Adds up those that the same source lines share in the same way, and puts them in order, heaviest first.
COUNTERSIGN_API void join_alike(std::vector<SharedLine>& lines);
/// The sites' counts, added up by function.
[[nodiscard]] COUNTERSIGN_API std::map<std::string, Counts> counts_by_function(const Run& run);

enum class Cause : std::uint8_t { cold, capacity, conflict, sharing };
constexpr std::array<std::string_view, 4> names_of(Cause /*tag*/) {
    return {"cold", "capacity", "conflict", "sharing"};
}

/// What the timing model blames a wait for memory on.
enum class Wait : std::uint8_t { chain, overlap, bandwidth, conflict, prefetch, tlb, code, sharing };
constexpr std::array<std::string_view, 8> names_of(Wait /*tag*/) {
    return {"chain", "overlap", "bandwidth", "conflict", "prefetch", "tlb", "code", "sharing"};
}
inline constexpr std::array all_waits{Wait::chain,    Wait::overlap, Wait::bandwidth, Wait::conflict,
                                      Wait::prefetch, Wait::tlb,     Wait::code,      Wait::sharing};
/// The part of `exposed_cycles` that is spent so.
[[nodiscard]] inline std::string event_of(Wait wait) { return "model." + std::string{name_of(wait)} + "_cycles"; }

/// Whether `event` is the cold, capacity, conflict, sharing or strided part of misses that other events count in full,
/// or a part of predicted time.
[[nodiscard]] COUNTERSIGN_API bool is_breakdown(std::string_view event);

/// Why a site or an object misses.
struct MissDiagnosis {
    /// The cause and the level that weigh most, by their latency. The level is empty if it has no misses of its own.
    Cause cause = Cause::cold;
    std::string level;
    /// The share of its miss cycles that a prefetcher would hide.
    double hidden_share = 0;
    /// What it waits for longest, if time was predicted.
    std::optional<Wait> wait;
    /// In most of its sharing misses, the threads used different bytes.
    bool shares_falsely = false;
};

/// Nothing if `counts` hold neither causes nor waits, as after sampling. `stride_bytes` is a site's.
[[nodiscard]] COUNTERSIGN_API std::optional<MissDiagnosis> diagnose(const Counts& counts, const Run& run,
                                                                    std::int64_t stride_bytes = 0);

}  // namespace countersign
