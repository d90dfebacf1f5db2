#pragma once

#include "model/storage.hpp"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace countersign::sim {

/// One bit of the upper half of each of up to 64 words, the first word's lowest.
template <unsigned bit>
U64 gather_bit(const U64* words, U32 count) {
    static_assert(bit >= 32);
    U64 bits = 0;
    U32 done = 0;
#ifdef __x86_64__
    const auto upper_halves = [&](U32 first) {
        const auto* const halves = reinterpret_cast<const float*>(words + first);
        const __m128 upper = _mm_shuffle_ps(_mm_loadu_ps(halves), _mm_loadu_ps(halves + 4), _MM_SHUFFLE(3, 1, 3, 1));
        return _mm_slli_epi32(_mm_castps_si128(upper), 63 - bit);
    };
    // Packing keeps the sign.
    const auto eight = [&](U32 first) { return _mm_packs_epi32(upper_halves(first), upper_halves(first + 4)); };
    for (; done + 16 <= count; done += 16)
        bits |= static_cast<U64>(_mm_movemask_epi8(_mm_packs_epi16(eight(done), eight(done + 8)))) << done;
#endif
    for (; done < count; ++done) bits |= (words[done] >> bit & 1) << done;
    return bits;
}

}  // namespace countersign::sim
