#include "object_map.hpp"

namespace countersign::sim {

U64 ObjectMap::start_of(U64 address) {
    const ObjectId object = object_at(address);
    if (object == unknown_object || object == stack_object || (object & unnamed_bit) != 0) return 0;
    constexpr U64 page_bytes = page_granules * granule_bytes;
    const Page* const page = pages_.find(address / page_bytes);
    if (U64 index = address % page_bytes / granule_bytes; page != nullptr && page->granules[index] != unknown_object) {
        do {
            const ObjectId granule = page->granules[index];
            if ((granule & first_granule_bit) == 0) continue;
            const U64 start =
                address / page_bytes * page_bytes + index * granule_bytes + start_in_granule.read(granule);
            if (start <= address) return start;
        } while (index-- != 0);
        return page->earlier_start;
    }
    const std::size_t index = first_range_ending_after(address);
    if (index == ranges_.size() || ranges_[index].start > address) return 0;
    return ranges_[index].segment != nullptr ? global_at(*ranges_[index].segment, address).start : ranges_[index].start;
}

ObjectMap::Answer ObjectMap::look_up(U64 address) {
    U64 start = address >> page_shift << page_shift;
    U64 end = start + (U64{1} << page_shift);
    const auto narrow = [&](const Range& range) {
        start = std::max(start, range.start);
        end = std::min(end, range.end);
        return range.object;
    };
    ObjectId object = unknown_object;
    const std::size_t index = first_range_ending_after(address);
    if (index < ranges_.size() && ranges_[index].start <= address) {
        object = narrow(ranges_[index]);
        if (ranges_[index].segment != nullptr) object = narrow(global_at(*ranges_[index].segment, address));
    } else {
        narrow({index != 0 ? ranges_[index - 1].end : 0, index < ranges_.size() ? ranges_[index].start : end});
    }
    return {start, static_cast<U32>(end - start), object};
}

void ObjectMap::add_block(U64 start, U64 bytes, ObjectId object) {
    if (bytes >= smallest_range_bytes) return set_range(start, bytes, object);
    const U64 first = start / granule_bytes;
    const U64 end = (start + std::max<U64>(bytes, 1) - 1) / granule_bytes + 1;
    for (U64 granule = first; granule < end;) {
        const U64 count = std::min(end - granule, page_granules - granule % page_granules);
        Page& page = pages_[granule / page_granules];
        const U64 index = granule % page_granules;
        end_block_at(page, index);
        std::fill_n(&page.granules[index], count, object);
        if (granule == first) {
            page.granules[index] |=
                first_granule_bit | static_cast<ObjectId>(start_in_granule.holding(start % granule_bytes));
            page.block_bytes[index] = static_cast<std::uint16_t>(bytes);
        } else {
            page.earlier_start = start;
        }
        granule += count;
    }
    heap_.note_block(object, bytes);
}

void ObjectMap::end_block_at(Page& page, U64 index) {
    if ((page.granules[index] & first_granule_bit) != 0)
        heap_.note_freed(page.granules[index] &= ~start_bits, page.block_bytes[index]);
}

void ObjectMap::erase_blocks(U64 start, U64 bytes) {
    constexpr U64 page_bytes = page_granules * granule_bytes;
    constexpr U64 largest_pool_bytes = U64{1} << 32;
    const U64 end = start + std::min(bytes, largest_pool_bytes);
    for (U64 at = start, next = 0; at < end; at = next) {
        next = std::min(end, (at / page_bytes + 1) * page_bytes);
        Page* const page = pages_.find(at / page_bytes);
        const U64 first = at % page_bytes / granule_bytes;
        for (U64 index = first; page != nullptr && index < first + (next - at) / granule_bytes; ++index) {
            end_block_at(*page, index);
            page->granules[index] = unknown_object;
        }
    }
}

void ObjectMap::remove_block(U64 start) {
    ObjectId* granule = granule_at(start);
    if (granule != nullptr && (*granule & first_granule_bit) != 0) {
        end_block_at(pages_[start / granule_bytes / page_granules], start / granule_bytes % page_granules);
        const ObjectId object = *granule;
        for (U64 next = start / granule_bytes + 1; granule != nullptr && *granule == object; ++next) {
            *granule = unknown_object;
            granule = next % page_granules != 0 ? granule + 1 : granule_at(next * granule_bytes);
        }
    } else if (const std::size_t index = first_range_ending_after(start);
               index < ranges_.size() && ranges_[index].start == start) {
        set_range({start, ranges_[index].end, unknown_object, nullptr});
    }
}

void ObjectMap::set_range(Range range) {
    if (range.start >= range.end) return;
    const std::size_t first = first_range_ending_after(range.start);
    std::size_t end = first;
    for (; end < ranges_.size() && ranges_[end].start < range.end; ++end)
        heap_.note_freed(ranges_[end].object,
                         std::min(ranges_[end].end, range.end) - std::max(ranges_[end].start, range.start));
    heap_.note_block(range.object, range.end - range.start);

    std::array<Range, 3> parts{};
    std::size_t count = 0;
    if (first < end && ranges_[first].start < range.start) (parts[count++] = ranges_[first]).end = range.start;
    if (range.object != unknown_object || range.segment != nullptr) parts[count++] = range;
    if (first < end && ranges_[end - 1].end > range.end) (parts[count++] = ranges_[end - 1]).start = range.end;
    ranges_.splice(first, end - first, count);
    std::copy_n(parts.begin(), count, ranges_.begin() + first);
    const U64 first_page = range.start >> page_shift;
    const U64 end_page = ((range.end - 1) >> page_shift) + 1;
    if (end_page - first_page >= recent_count) return recent_.fill({});
    for (U64 page = first_page; page < end_page; ++page) recent_[spread(page) % recent_count] = {};
}

std::size_t ObjectMap::first_range_ending_after(U64 address) const {
    const auto ends_before = [&](const Range& range) { return range.end <= address; };
    return static_cast<std::size_t>(std::partition_point(ranges_.begin(), ranges_.end(), ends_before) -
                                    ranges_.begin());
}

ObjectMap::Range ObjectMap::global_at(const Segment& segment, U64 address) {
    const List<Symbol>& variables = *segment.variables;
    const Symbol* const after = std::partition_point(variables.begin(), variables.end(),
                                                     [&](const Symbol& symbol) { return symbol.start <= address; });
    const Symbol before = after != variables.begin() ? after[-1] : Symbol{};
    const bool named = address < before.end;
    const U64 next_start = after != variables.end() ? after->start : ~U64{0};
    Range found{named ? before.start : before.end, named ? std::min(before.end, next_start) : next_start};
    if (!named && segment.has_all_symbols) return found;
    const U64 start = named ? std::max(before.start, segment.start) : address >> page_shift << page_shift;
    const Place place = segment.first_place + (start - segment.start);
    ObjectId& id = global_ids_[place << 1 | (named ? 1 : 0)];
    if (id == unknown_object) {
        id = global_bit | (named ? 0 : unnamed_bit) | static_cast<ObjectId>(globals_.size());
        globals_.push({place, named ? before.end - before.start : 0});
    }
    found.object = id;
    return found;
}

}  // namespace countersign::sim
