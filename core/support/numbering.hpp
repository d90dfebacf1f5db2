#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace countersign {

/// Numbers keys of a few words from 0, as they first appear. A recording has a million of them, for which a standard
/// map's allocations would take longer than the simulation.
template <std::size_t words>
class Numbering {
public:
    using Key = std::array<std::uint32_t, words>;

    /// The key is new if this is what `size()` was.
    std::uint32_t operator()(const Key& key) {
        if (2 * keys_.size() >= slots_.size()) grow();
        std::uint32_t& slot = slot_of(key);
        if (slot == 0) {
            keys_.push_back(key);
            slot = size();
        }
        return slot - 1;
    }

    [[nodiscard]] std::optional<std::uint32_t> find(const Key& key) {
        const std::uint32_t slot = slots_.empty() ? 0 : slot_of(key);
        return slot != 0 ? std::optional{slot - 1} : std::nullopt;
    }
    [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(keys_.size()); }
    [[nodiscard]] const Key& key(std::uint32_t number) const { return keys_[number]; }

private:
    std::uint32_t& slot_of(const Key& key) {
        std::uint64_t hash = 0;
        for (const std::uint32_t word : key) hash = (hash + word) * 0x9e3779b97f4a7c15U;
        std::size_t index = (hash >> 32U) * slots_.size() >> 32U;
        // Without a predicate, it would call memcmp.
        while (slots_[index] != 0 && !std::ranges::equal(keys_[slots_[index] - 1], key, std::equal_to{}))
            index = (index + 1) & (slots_.size() - 1);
        return slots_[index];
    }

    void grow() {
        slots_.assign(slots_.empty() ? 256 : 4 * slots_.size(), 0);
        for (std::uint32_t number = 0; number < size(); ++number) slot_of(keys_[number]) = number + 1;
    }

    std::vector<Key> keys_;
    /// Numbers plus one.
    std::vector<std::uint32_t> slots_;
};

/// An index that may be missing, as a word of a key.
[[nodiscard]] constexpr std::uint32_t key_word(std::optional<std::uint32_t> index) { return index ? *index + 1 : 0; }

}  // namespace countersign
