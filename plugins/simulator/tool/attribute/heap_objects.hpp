#pragma once

#include "model/paths/call_stacks.hpp"
#include "tool/pipeline/analysis.hpp"

namespace countersign::sim {

// An ObjectId is `unknown_object`, `stack_object`, or a number with one of the two bits below.
inline constexpr ObjectId stack_object = 1;
inline constexpr ObjectId heap_bit = 1U << 29;    ///< with the number of the call stack that allocated it
inline constexpr ObjectId global_bit = 1U << 30;  ///< with the number of its Place

/// Gives the blocks that were allocated through the same calls one ObjectId, and measures them.
///
/// Naming will join objects whose innermost calls are the same. Their peaks may not have come at once, so each such
/// series of calls has a peak of its own.
class HeapObjects {
public:
    static constexpr U32 most_objects = 1U << 24;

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
        if (object == unknown_object && all_.size() < most_objects) object = add(calls);
        return object;
    }

    void note_block(ObjectId object, U64 bytes) {
        if ((object & heap_bit) == 0) return;
        Object& of = all_[object & ~heap_bit];
        if (of.blocks.bytes.highest == 0) of.blocks.bytes = Progression::of(bytes);
        of.blocks.bytes.add(bytes);
        ++of.blocks.count;
        of.blocks.peak_bytes = std::max(of.blocks.peak_bytes, of.live_bytes += bytes);
        for (U32 call = 0; call < of.calls.depth; ++call) {
            Level& level = levels_[of.levels[call]];
            level.peak_bytes = std::max(level.peak_bytes, level.live_bytes += bytes);
        }
    }

    void note_freed(ObjectId object, U64 bytes) {
        if ((object & heap_bit) == 0) return;
        Object& of = all_[object & ~heap_bit];
        of.live_bytes -= bytes;
        for (U32 call = 0; call < of.calls.depth; ++call) levels_[of.levels[call]].live_bytes -= bytes;
    }

    /// A forked child's blocks so far are its parent's.
    void forget_counts() {
        for (Object& object : all_) object.blocks.count = 0;
    }

    [[nodiscard]] U32 size() const { return static_cast<U32>(all_.size()); }
    [[nodiscard]] const HeapBlocks& blocks_of(ObjectId object) const { return all_[object & ~heap_bit].blocks; }
    /// Innermost first.
    [[nodiscard]] std::span<const U32> sites_of(ObjectId object) const { return all_[object & ~heap_bit].calls.used(); }
    [[nodiscard]] U64 shared_peak_bytes(ObjectId object, std::size_t call) const {
        return levels_[all_[object & ~heap_bit].levels[call]].peak_bytes;
    }

private:
    /// Past this many, new objects are told apart by fewer calls.
    static constexpr std::size_t most_deep_objects = 16384;
    static constexpr U32 short_depth = 4;
    /// Enough to climb out of an unoptimised standard container, and a wrapper or two.
    static constexpr U32 full_depth = 15;

    struct Calls {
        std::array<U32, full_depth> sites;
        U32 depth;

        [[nodiscard]] std::span<const U32> used() const { return {sites.data(), depth}; }
    };
    struct Level {
        U64 live_bytes;
        U64 peak_bytes;
    };
    struct Object {
        Calls calls;
        std::array<U32, full_depth> levels;
        U64 live_bytes;
        HeapBlocks blocks;
    };

    ObjectId add(const Calls& calls) {
        Object object{.calls = calls};
        for (U32 call = 0, inner_plus_one = 0; call < calls.depth; ++call) {
            U32& level_plus_one = levels_plus_one_[U64{inner_plus_one} << 32 | calls.sites[call]];
            if (level_plus_one == 0) {
                levels_.push({});
                level_plus_one = static_cast<U32>(levels_.size());
            }
            object.levels[call] = level_plus_one - 1;
            inner_plus_one = level_plus_one;
        }
        all_.push(object);
        return heap_bit | (size() - 1);
    }

    HashMap<ObjectId> by_hash_;
    List<Object> all_;
    HashMap<U32> levels_plus_one_;
    List<Level> levels_;
};

}  // namespace countersign::sim
