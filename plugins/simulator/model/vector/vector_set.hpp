#pragma once

#include "model/storage.hpp"

#include <immintrin.h>

#include <array>

#define COUNTERSIGN_AVX2 gnu::target("avx2,bmi,bmi2,popcnt")

namespace countersign::sim {

/// For a host with a C library.
inline bool host_has_avx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"); }

inline constexpr U32 lanes = 8;
using Lanes = std::array<U32, lanes>;

[[COUNTERSIGN_AVX2]] inline __m256i load_lanes(const void* values) {
    return _mm256_loadu_si256(static_cast<const __m256i*>(values));
}
[[COUNTERSIGN_AVX2]] inline void store_lanes(U32* values, __m256i vector) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(values), vector);
}
[[COUNTERSIGN_AVX2]] inline __m256i in_all_lanes(U32 value) { return _mm256_set1_epi32(static_cast<int>(value)); }
/// One bit for each lane whose top bit is set.
[[COUNTERSIGN_AVX2]] inline U32 lane_bits(__m256i vector) {
    return static_cast<U32>(_mm256_movemask_ps(_mm256_castsi256_ps(vector)));
}

inline constexpr U32 most_vector_ways = 4 * lanes;

/// For each way, where each of the first lanes comes from when the ways up to it move down by one.
alignas(32) inline constexpr auto moved_down = [] {
    std::array<Lanes, most_vector_ways> table{};
    for (U32 way = 0; way < table.size(); ++way)
        for (U32 lane = 1; lane < lanes; ++lane) table[way][lane] = lane <= way ? lane - 1 : lane;
    return table;
}();

/// Any window on this is a mask of the lanes up to some way.
inline constexpr auto ones_then_zeros = [] {
    std::array<U32, 2 * most_vector_ways> table{};
    for (U32 way = 0; way < most_vector_ways; ++way) table[way] = ~U32{0};
    return table;
}();

/// Moves `tag` to the front of a set of `8 * Vectors` lanes, and says whether it was there. `last_way` has one bit,
/// for the last lane in use. It has no branch, so that hits and misses in any order cost the host the same.
template <U32 Vectors>
[[COUNTERSIGN_AVX2, gnu::always_inline]] inline bool move_to_front(U32* set, U32 tag, U32 last_way) {
    const __m256i wanted = in_all_lanes(tag);
    U32 matches = 0;
#pragma GCC unroll 4
    for (U32 i = 0; i < Vectors; ++i)
        matches |= lane_bits(_mm256_cmpeq_epi32(load_lanes(set + i * lanes), wanted)) << i * lanes;
    const U64 way = _tzcnt_u32(matches | last_way);
    const U32* const moving = &ones_then_zeros[most_vector_ways - 1] - way;
#pragma GCC unroll 4
    for (U32 lane = (Vectors - 1) * lanes; lane != 0; lane -= lanes)
        store_lanes(set + lane,
                    _mm256_blendv_epi8(load_lanes(set + lane), load_lanes(set + lane - 1), load_lanes(moving + lane)));
    const __m256i first = _mm256_permutevar8x32_epi32(load_lanes(set), load_lanes(&moved_down[way]));
    store_lanes(set, _mm256_blend_epi32(first, wanted, 1));
    return matches != 0;
}

/// Takes `tag` out of a set, whose last way becomes empty.
template <class Tag>
void remove_from_set(Tag* set, U32 ways, Tag tag) {
    U32 kept = 0;
    for (U32 way = 0; way < ways; ++way)
        if (set[way] != tag) set[kept++] = set[way];
    if (kept < ways) set[kept] = 0;
}

}  // namespace countersign::sim
