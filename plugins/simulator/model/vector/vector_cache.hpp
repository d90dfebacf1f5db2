#pragma once

#include "model/lru_cache.hpp"

#include <immintrin.h>

#define COUNTERSIGN_AVX2 gnu::target("avx2,bmi,bmi2,popcnt")

namespace countersign::sim {

/// For a host with a C library.
inline bool host_has_vectors() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"); }

inline constexpr U32 lanes = 8;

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
    std::array<std::array<U32, lanes>, most_vector_ways> table{};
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

/// Does LruCache's job with tags of 32 bits, in up to four vectors to a set.
class VectorCache {
public:
    /// At the limit, which is the common 512 sets, the tag of one page in four billion looks like an empty way.
    static bool can_model(Shape shape, LineMap map) {
        const bool tags_fit = (map.last_address() >> map.line_shift) / shape.sets <= ~U32{0};
        const bool reciprocal_is_exact = shape.sets <= ~U64{0} / (entry::address.max() >> map.line_shift);
        return tags_fit && reciprocal_is_exact && shape.ways <= most_vector_ways;
    }

    VectorCache(Shape shape, LineMap map)
        : indexing_{shape.sets, ~U64{0} / shape.sets + 1, map},
          ways_{shape.ways},
          tags_{U64{shape.sets} * ((shape.ways + lanes - 1) / lanes) * lanes} {}

    void run(const Requests& requests, Requests& misses) {
        if (ways_ <= lanes) return run_with<1>(requests, misses);
        if (ways_ <= 2 * lanes) return run_with<2>(requests, misses);
        ways_ <= 3 * lanes ? run_with<3>(requests, misses) : run_with<4>(requests, misses);
    }

private:
    struct Indexing {
        U64 sets;
        U64 reciprocal;  ///< of `sets`, times 2^64, rounded up
        LineMap map;

        /// The set and the tag, without dividing.
        [[nodiscard]] std::pair<U32, U32> of(U64 address) const {
            const U64 line = map.line_of(address);
            const auto quotient = static_cast<U64>(static_cast<__uint128_t>(line) * reciprocal >> 64);
            return {static_cast<U32>(line - quotient * sets), static_cast<U32>(quotient + 1)};
        }
    };

    template <U32 Vectors>
    [[COUNTERSIGN_AVX2, gnu::noinline]] void run_with(const Requests& requests, Requests& misses) {
        // Copies, which the compiler knows that no store to a set can change.
        const Indexing indexing = indexing_;
        const U32 last_way = 1U << (ways_ - 1);
        U32* const tags = tags_.begin();
        Request* missed = misses.begin();
        // The tags rarely fit the host's cache, so a group's sets are all asked for before the first is used.
        constexpr U32 group = 64;
        std::array<U32*, group> sets;
        std::array<U32, group> wanted;
        for (U32 first = 0; first < requests.size; first += group) {
            const Request* const request = requests.begin() + first;
            const U32 count = std::min(group, requests.size - first);
            for (U32 i = 0; i < count; ++i) {
                const auto [set, tag] = indexing.of(request[i].address);
                sets[i] = tags + U64{set} * Vectors * lanes;
                wanted[i] = tag;
                __builtin_prefetch(sets[i]);
                if (Vectors > 2) __builtin_prefetch(sets[i] + Vectors * lanes - 1);
            }
            for (U32 i = 0; i < count; ++i) {
                *missed = request[i];
                if (request[i].what.kind() == Kind::flush) [[unlikely]] {
                    remove_from_set(sets[i], ways_, wanted[i]);
                    ++missed;
                    continue;
                }
                missed += move_to_front<Vectors>(sets[i], wanted[i], last_way) ? 0 : 1;
            }
        }
        misses.size = static_cast<U32>(missed - misses.begin());
    }

    Indexing indexing_;
    U32 ways_;
    Array<U32> tags_;
};

}  // namespace countersign::sim
