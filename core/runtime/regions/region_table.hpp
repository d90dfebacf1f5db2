#pragma once

#include "region_records.hpp"
#include "runtime/entry.hpp"

#include <cstring>
#include <functional>
#include <utility>
#include <vector>

namespace countersign {

/// A marker's argument. Its length is left unmeasured for as long as possible.
struct RegionName {
    const char* text;
    std::size_t bytes = c_string;

    [[nodiscard]] std::string_view view() const { return bytes == c_string ? text : std::string_view{text, bytes}; }
    [[nodiscard, gnu::always_inline]] bool names(records::Region& region) const {
        return bytes == c_string ? std::strcmp(text, region.text()) == 0 : view() == region.name();
    }
};

/// Finds a region's record by name. The names stay in the records, and a lookup touches one slot and one record.
class RegionTable {
public:
    [[nodiscard]] records::Region* find(std::string_view name) const {
        const std::size_t hash = std::hash<std::string_view>{}(name);
        for (std::size_t i = hash;; ++i) {
            const Slot& slot = slots_[i & (slots_.size() - 1)];
            if (slot.region == nullptr || (slot.hash == hash && slot.region->name() == name)) return slot.region;
        }
    }
    void insert(records::Region& region) {
        if (++used_ > slots_.size() / 2)
            for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2)))
                if (slot.region != nullptr) place(slot);
        place({std::hash<std::string_view>{}(region.name()), &region});
    }

private:
    struct Slot {
        std::size_t hash = 0;
        records::Region* region = nullptr;
    };

    void place(const Slot& slot) {
        std::size_t i = slot.hash;
        while (slots_[i & (slots_.size() - 1)].region != nullptr) ++i;
        slots_[i & (slots_.size() - 1)] = slot;
    }

    /// Their number is a power of two.
    std::vector<Slot> slots_{16};
    std::size_t used_ = 0;
};

}  // namespace countersign
