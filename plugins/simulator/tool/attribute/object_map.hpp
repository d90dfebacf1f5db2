#pragma once

#include "heap_objects.hpp"

namespace countersign::sim {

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
    /// `heap` is told of each block that comes or goes.
    explicit ObjectMap(HeapObjects& heap) : heap_{heap} {}

    void add_block(U64 start, U64 bytes, ObjectId object);
    void remove_block(U64 start);
    void set_range(U64 start, U64 bytes, ObjectId object, const Segment* segment = nullptr) {
        set_range({start, start + bytes, object, segment});
    }
    /// Forgets the small blocks in a range. Only a pool's can still be there, since those are never freed.
    void erase_blocks(U64 start, U64 bytes);

    ObjectId object_at(U64 address) {
        if (const ObjectId* granule = granule_at(address); granule != nullptr && *granule != unknown_object)
            return *granule & ~start_bits;
        Answer& recent = recent_[spread(address >> page_shift) % recent_count];
        if (address - recent.start >= recent.size) recent = look_up(address);
        return recent.object;
    }
    /// Of the variable or the heap block; 0 for anything else.
    U64 start_of(U64 address);

    struct Global {
        Place place;
        U64 bytes;  ///< 0 without a symbol
    };
    [[nodiscard]] Global global_of(ObjectId object) const { return globals_[object & ~(global_bit | unnamed_bit)]; }

private:
    static constexpr U64 granule_bytes = 16;
    static constexpr U64 page_granules = 256;
    static constexpr U64 smallest_range_bytes = 65536;
    // A block's first granule says so, and how far into it the block starts.
    static constexpr ObjectId first_granule_bit = 1U << 31;
    static constexpr Field start_in_granule{24, 4};
    static constexpr auto start_bits = static_cast<ObjectId>(first_granule_bit | start_in_granule.mask());
    static_assert(HeapObjects::most_objects <= 1U << start_in_granule.shift);

    struct Page {
        std::array<ObjectId, page_granules> granules;
        std::array<std::uint16_t, page_granules> block_bytes;  ///< at a block's first granule
        U64 earlier_start;                                     ///< of the last block that ran into this page
    };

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
        return page != nullptr ? &page->granules[address / granule_bytes % page_granules] : nullptr;
    }
    /// If a block starts at this granule, tells the heap that it is gone.
    void end_block_at(Page& page, U64 index);
    Answer look_up(U64 address);
    void set_range(Range range);
    [[nodiscard]] std::size_t first_range_ending_after(U64 address) const;
    Range global_at(const Segment& segment, U64 address);

    HeapObjects& heap_;
    RecordMap<Page> pages_;
    List<Range> ranges_;
    std::array<Answer, recent_count> recent_{};
    HashMap<ObjectId> global_ids_;
    List<Global> globals_;
};

}  // namespace countersign::sim
