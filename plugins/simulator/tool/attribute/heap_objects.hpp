#pragma once

#include "model/paths/call_stacks.hpp"
#include "object_map.hpp"

namespace countersign::sim {

/// Gives the blocks that were allocated through the same calls one ObjectId.
class HeapObjects {
public:
    ObjectId allocated_by(std::span<const CallStacks::Frame> frames) {
        constexpr std::size_t most_frames_examined = 64;
        Calls calls;
        calls.depth = 0;
        U64 hash = 0;
        U64 short_hash = 0;
        U64 seen = 0;
        for (std::size_t i = frames.size(), end = i - std::min(i, most_frames_examined); i-- > end;) {
            const U32 site = frames[i].site;
            // Recursion would make another object of each depth.
            if ((seen >> site % 64 & 1) != 0 && std::ranges::count(calls.used(), site) != 0) continue;
            seen |= U64{1} << site % 64;
            hash = mixed(hash, site);
            calls.sites[calls.depth++] = site;
            if (calls.depth <= short_depth) short_hash = hash;
            if (calls.depth == calls.sites.size()) break;
        }
        if (const ObjectId* known = by_hash_.find(hash >> 1)) return *known;
        if (all_.size() >= most_deep_objects) {
            hash = short_hash;
            calls.depth = std::min(calls.depth, short_depth);
        }
        ObjectId& object = by_hash_[hash >> 1];
        if (object == unknown_object) {
            object = heap_bit | static_cast<ObjectId>(all_.size());
            all_.push(calls);
        }
        return object;
    }

    /// Innermost first.
    [[nodiscard]] std::span<const U32> sites_of(ObjectId object) const { return all_[object & ~heap_bit].used(); }

private:
    /// Past this many, new objects are told apart by fewer calls.
    static constexpr std::size_t most_deep_objects = 16384;
    static constexpr U32 short_depth = 4;

    struct Calls {
        /// Enough to climb out of an unoptimised standard container, and a wrapper or two.
        std::array<U32, 15> sites;
        U32 depth;

        [[nodiscard]] std::span<const U32> used() const { return {sites.data(), depth}; }
    };

    HashMap<ObjectId> by_hash_;
    List<Calls> all_;
};

}  // namespace countersign::sim
