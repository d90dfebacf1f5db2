#pragma once

#include "tool/pipeline/analysis.hpp"

namespace countersign::sim {

// An ObjectId is `unknown_object`, `stack_object`, or a number with one of the two bits below.
inline constexpr ObjectId stack_object = 1;
inline constexpr ObjectId heap_bit = 1U << 29;    ///< with the number of the call stack that allocated it
inline constexpr ObjectId global_bit = 1U << 30;  ///< with the number of its Place

/// With `global_bit`: a page of a stripped file, whose variables only a separate debug file may name.
inline constexpr ObjectId unnamed_bit = 1U << 28;

struct Symbol {
    U64 start;
    U64 end;
};

/// One loaded segment of an ELF file. It never changes, so both threads may read it.
struct Segment {
    U64 start;
    Place first_place;
    const List<Symbol>* variables;  ///< of the whole file, by address
    bool has_all_symbols;
};

/// Which object each address belongs to. Small heap blocks are painted into a table per page, so that the many
/// allocations and lookups of a real program take constant time; all else is a sorted list of ranges.
class ObjectMap {
public:
    void add_block(U64 start, U64 bytes, ObjectId object);
    void remove_block(U64 start);
    void set_range(U64 start, U64 bytes, ObjectId object, const Segment* segment = nullptr) {
        set_range({start, start + bytes, object, segment});
    }
    /// Forgets the small blocks in a range. Only a pool's can still be there, since those are never freed.
    void erase_blocks(U64 start, U64 bytes);

    ObjectId object_at(U64 address) {
        if (const ObjectId* granule = granule_at(address); granule != nullptr && *granule != unknown_object)
            return *granule & ~first_granule_bit;
        Answer& recent = recent_[spread(address >> page_shift) % recent_count];
        if (address - recent.start >= recent.size) recent = look_up(address);
        return recent.object;
    }
    /// Of the variable or the heap block; 0 for anything else.
    U64 start_of(U64 address);
    [[nodiscard]] Place place_of_global(ObjectId object) const {
        return globals_[object & ~(global_bit | unnamed_bit)];
    }

private:
    static constexpr U64 granule_bytes = 16;
    static constexpr U64 page_granules = 256;
    static constexpr U64 smallest_range_bytes = 65536;
    static constexpr ObjectId first_granule_bit = 1U << 31;

    struct Range {
        U64 start;
        U64 end;
        ObjectId object;
        const Segment* segment;
    };

    /// Holds for a stretch of one page.
    struct Answer {
        U64 start;
        U32 size;
        ObjectId object;
    };
    static constexpr U64 recent_count = 1024;

    ObjectId* granule_at(U64 address) {
        auto* const page = pages_.find(address / granule_bytes / page_granules);
        return page != nullptr ? &(*page)[address / granule_bytes % page_granules] : nullptr;
    }
    Answer look_up(U64 address);
    void set_range(Range range);
    [[nodiscard]] std::size_t first_range_ending_after(U64 address) const;
    Range global_at(const Segment& segment, U64 address);

    RecordMap<std::array<ObjectId, page_granules>> pages_;
    List<Range> ranges_;
    std::array<Answer, recent_count> recent_{};
    HashMap<ObjectId> global_ids_;
    List<Place> globals_;
};

}  // namespace countersign::sim
