#pragma once

#include "storage.hpp"

namespace countersign::sim {

enum class Level : U8 { l1, l2, llc };
inline constexpr std::array all_levels{Level::l1, Level::l2, Level::llc};

/// What is counted at each level. The causes divide its load and store misses, and `strided` are some of them.
enum class MissCount : U8 { load, store, fetch, cold, capacity, conflict, strided };
inline constexpr unsigned miss_counts_per_level = 7;

/// An index into Counts.
using Counter = unsigned;
inline constexpr Counter instructions_counter = 0;
inline constexpr Counter branches_counter = 1;
inline constexpr Counter loads_counter = 2;
inline constexpr Counter stores_counter = 3;
inline constexpr Counter dtlb_load_misses_counter = 4;
/// A fourth cause, of misses that are both L1's and L2's, and the part of those that is false sharing.
inline constexpr Counter sharing_counter = 5;
inline constexpr Counter false_sharing_counter = 6;
constexpr Counter miss_counter(Level level, MissCount what) {
    return 7 + static_cast<unsigned>(level) * miss_counts_per_level + static_cast<unsigned>(what);
}

/// What cycles are spent on. From `chain` on, that is waiting for memory.
enum class Spent : U8 { core, branch, chain, overlap, bandwidth, conflict, prefetch, tlb, code, sharing };
inline constexpr unsigned spent_count = static_cast<unsigned>(Spent::sharing) + 1;

inline constexpr Counter first_time_counter = miss_counter(Level::llc, MissCount::strided) + 1;
constexpr Counter time_counter(Spent on) { return first_time_counter + static_cast<unsigned>(on); }
/// The cycles from `chain` to `prefetch`, and `sharing`, again, by the level that the line missed last.
constexpr Counter wait_counter(Level missed) {
    return first_time_counter + spent_count + static_cast<unsigned>(missed);
}
inline constexpr unsigned time_counter_count = spent_count + all_levels.size();
/// Of the estimate of all cycles, in squares of 1,000 cycles.
inline constexpr Counter variance_counter = first_time_counter + time_counter_count;
inline constexpr unsigned counter_count = variance_counter + 1;

using Counts = std::array<U64, counter_count>;

}  // namespace countersign::sim
