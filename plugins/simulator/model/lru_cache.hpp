#pragma once

#include "trace.hpp"

#include <algorithm>

namespace countersign::sim {

/// Which line an address is in. With `scatter_pages`, a fixed one-to-one shuffle of pages stands for the frames that a
/// kernel would hand out.
struct LineMap {
    unsigned line_shift;
    bool scatter_pages = false;
    U32 address_bits = entry::address.bits;

    [[nodiscard]] constexpr U64 last_address() const { return (U64{1} << address_bits) - 1; }
    [[nodiscard]] constexpr U64 line_of(U64 address) const {
        if (!scatter_pages) return address >> line_shift;
        const U64 page_mask = last_address() >> page_shift;
        U64 page = ((address >> page_shift) * 0x2545f4914f6cdd1dU) & page_mask;
        page = ((page ^ (page >> 18)) * 0x9e3779b97f4a7c15U) & page_mask;
        return ((page ^ (page >> 17)) << page_shift | address % (U64{1} << page_shift)) >> line_shift;
    }
};

/// Takes `tag` out of a set, whose last way becomes empty.
template <class Tag>
[[gnu::noinline]] void remove_from_set(Tag* set, U32 ways, Tag tag) {
    std::fill(std::remove(set, set + ways, tag), set + ways, 0);
}

/// A cache or a TLB of any shape. Each set lists its lines from the most to the least recently used. A tag is a line's
/// number plus one, since 0 marks an empty way.
class LruCache {
public:
    LruCache(Shape shape, LineMap map) : shape_{shape}, map_{map}, tags_{shape.lines()} {}

    /// Serves `requests`, leaving those that the next level must see in `misses`.
    void run(const Requests& requests, Requests& misses) {
        misses.size = 0;
        for (const Request& request : requests) {
            const bool flush = request.what.kind() == Kind::flush;
            if (flush) evict(request.address);
            if (flush || !touch(request.address)) misses.push(request);
        }
    }

    /// Makes a line the most recent of its set, and says whether it was there.
    bool touch(U64 address) {
        const U64 line = map_.line_of(address);
        U64* const ways = set_of(line);
        U64 moving = line + 1;
        for (U32 way = 0; way < shape_.ways; ++way) {
            moving = std::exchange(ways[way], moving);
            if (moving == line + 1) return true;
        }
        return false;
    }

    void evict(U64 address) {
        const U64 line = map_.line_of(address);
        remove_from_set(set_of(line), shape_.ways, line + 1);
    }

private:
    [[nodiscard]] U64* set_of(U64 line) const { return &tags_[shape_.set_of(line) * shape_.ways]; }

    Shape shape_;
    LineMap map_;
    Array<U64> tags_;
};

}  // namespace countersign::sim
