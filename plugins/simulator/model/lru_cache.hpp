#pragma once

#include "model/vector/vector_set.hpp"
#include "trace.hpp"

#include <algorithm>
#include <bit>

namespace countersign::sim {

/// A fixed one-to-one shuffle of pages, standing for the frames that a kernel would hand out.
constexpr U64 scatter(U64 address) {
    constexpr U64 page_mask = entry::address_mask >> page_shift;
    U64 page = ((address >> page_shift) * 0x2545f4914f6cdd1dU) & page_mask;
    page = ((page ^ (page >> 18)) * 0x9e3779b97f4a7c15U) & page_mask;
    return (page ^ (page >> 17)) << page_shift | (address & ((U64{1} << page_shift) - 1));
}

/// A cache or a TLB of any shape. Each set lists its lines from the most to the least recently used.
class LruCache {
public:
    LruCache(Shape shape, bool scatter_pages, bool use_avx2)
        : indexing_{shape.sets, ~U64{0} / shape.sets + 1, shape.line_shift(), scatter_pages},
          ways_{shape.ways},
          vectors_{use_avx2 ? vectors_for(shape) : 0},
          narrow_tags_{U64{shape.sets} * vectors_ * lanes},
          wide_tags_{vectors_ == 0 ? shape.lines() : 0} {}

    /// Serves `requests`, leaving those that the next level must see in `misses`.
    void run(const Requests& requests, Requests& misses) {
        if (vectors_ == 1) return run_narrow<1>(requests, misses);
        if (vectors_ == 2) return run_narrow<2>(requests, misses);
        if (vectors_ == 3) return run_narrow<3>(requests, misses);
        if (vectors_ == 4) return run_narrow<4>(requests, misses);
        misses.size = 0;
        for (const Request& request : requests) {
            const bool flush = request.what.kind() == Request::Kind::flush;
            if (flush) evict(request.address);
            if (flush || !touch(request.address)) misses.push(request);
        }
    }

    /// Makes a line the most recent of its set, and says whether it was there. Only without AVX2.
    bool touch(U64 address) {
        const auto [set, tag] = indexing_.of(address);
        U64* const ways = &wide_tags_[set * ways_];
        U64 moving = tag;
        for (U32 way = 0; way < ways_; ++way) {
            moving = std::exchange(ways[way], moving);
            if (moving == tag) return true;
        }
        return false;
    }

    [[gnu::noinline]] void evict(U64 address) {
        if (vectors_ != 0) {
            const auto [set, tag] = indexing_.narrow(address);
            remove_from_set(&narrow_tags_[U64{set} * vectors_ * lanes], ways_, tag);
        } else {
            const auto [set, tag] = indexing_.of(address);
            remove_from_set(&wide_tags_[set * ways_], ways_, tag);
        }
    }

private:
    struct Indexing {
        U64 sets;
        U64 reciprocal;  ///< of `sets`, times 2^64, rounded up
        unsigned line_shift;
        bool scatter_pages;

        [[nodiscard]] U64 line_of(U64 address) const {
            return (scatter_pages ? scatter(address) : address) >> line_shift;
        }

        /// The set and the tag, which is never 0: that marks an empty way.
        [[nodiscard]] std::pair<U64, U64> of(U64 address) const {
            const U64 line = line_of(address);
            if (std::has_single_bit(sets)) return {line & (sets - 1), line + 1};
            return {line % sets, line + 1};
        }

        /// The same without dividing, and with the set taken out of the tag. See `vectors_for`.
        [[nodiscard]] std::pair<U32, U32> narrow(U64 address) const {
            const U64 line = line_of(address);
            const auto quotient = static_cast<U64>(static_cast<__uint128_t>(line) * reciprocal >> 64);
            return {static_cast<U32>(line - quotient * sets), static_cast<U32>(quotient + 1)};
        }
    };

    /// How many vectors of 32-bit tags hold a set, or 0 if the tags need 64 bits or are too many. At the limit, which
    /// is the common 512 sets, the tag of one page in four billion looks like an empty way.
    static U32 vectors_for(Shape shape) {
        const U64 last_line = entry::address_mask >> shape.line_shift();
        const bool reciprocal_is_exact = shape.sets <= ~U64{0} / last_line;
        if (last_line / shape.sets > ~U32{0} || !reciprocal_is_exact || shape.ways > most_vector_ways) return 0;
        return (shape.ways + lanes - 1) / lanes;
    }

    template <U32 Vectors>
    [[COUNTERSIGN_AVX2, gnu::noinline]] void run_narrow(const Requests& requests, Requests& misses) {
        // Copies, which the compiler knows that no store to a set can change.
        const Indexing indexing = indexing_;
        const U32 last_way = 1U << (ways_ - 1);
        U32* const tags = narrow_tags_.begin();
        Request* missed = misses.begin();
        // The tags rarely fit the host's cache, so a group's sets are all asked for before the first is used.
        constexpr U32 group = 64;
        std::array<U32*, group> sets;
        std::array<U32, group> wanted;
        for (U32 first = 0; first < requests.size; first += group) {
            const Request* const request = requests.begin() + first;
            const U32 count = std::min(group, requests.size - first);
            for (U32 i = 0; i < count; ++i) {
                const auto [set, tag] = indexing.narrow(request[i].address);
                sets[i] = tags + U64{set} * Vectors * lanes;
                wanted[i] = tag;
                __builtin_prefetch(sets[i]);
                if (Vectors > 2) __builtin_prefetch(sets[i] + Vectors * lanes - 1);
            }
            for (U32 i = 0; i < count; ++i) {
                *missed = request[i];
                if (request[i].what.kind() == Request::Kind::flush) [[unlikely]] {
                    evict(missed++->address);
                    continue;
                }
                missed += move_to_front<Vectors>(sets[i], wanted[i], last_way) ? 0 : 1;
            }
        }
        misses.size = static_cast<U32>(missed - misses.begin());
    }

    Indexing indexing_;
    U32 ways_;
    U32 vectors_;
    Array<U32> narrow_tags_;
    Array<U64> wide_tags_;
};

}  // namespace countersign::sim
