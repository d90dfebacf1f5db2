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
constexpr Counter miss_counter(Level level, MissCount what) {
    return 5 + static_cast<unsigned>(level) * miss_counts_per_level + static_cast<unsigned>(what);
}
inline constexpr unsigned counter_count = miss_counter(Level::llc, MissCount::strided) + 1;

using Counts = std::array<U64, counter_count>;

}  // namespace countersign::sim
