#pragma once

#include "model/causes.hpp"

namespace countersign::sim {

/// The time of a line's last use in HintedFirstLevel.
using Stamp = std::uint16_t;

/// Does CauseFinder's job for a cache whose slots carry stamps, and is told nothing of that cache's hits. Lines queue
/// by the last use that it knows of. One that reaches the front with a later stamp moves back to where it belongs.
/// No two lines may have the same stamp.
class StampedCauseFinder {
public:
    /// `base` keeps the state of each line.
    StampedCauseFinder(CauseFinder& base, Shape shape, Stamp* stamps, U32 slots)
        : base_{base}, stamps_{stamps}, lines_{shape.lines()}, free_lines_{lines_}, states_{slots} {}

    /// Call it before the slot's stamp changes.
    void replace(U32 slot, U64 line) {
        U32& entering = base_.state_of(line);
        U32* const leaving = std::exchange(states_[slot], &entering);
        if (leaving != nullptr && *leaving >= CauseFinder::first_position) {
            vacate(*leaving);
            place({leaving, slot}, stamps_[slot]);
        }
        if (entering >= CauseFinder::first_position) queue_[entering] = {&entering, slot};
    }

    /// Call it once the slot has its new stamp. `watch(slot)` asks to be told of the next use of another slot.
    template <class Watch>
    [[gnu::always_inline]] Cause use(U32 slot, Watch watch) {
        const U32 before = *states_[slot];
        if (before >= CauseFinder::first_position) return Cause::conflict;
        place({states_[slot], slot}, stamps_[slot]);
        if (free_lines_ != 0) {
            --free_lines_;
        } else {
            const Queued oldest = take_oldest();
            *oldest.state() = CauseFinder::lost;
            if (is_in_slot(oldest)) watch(oldest.slot());
        }
        return before == CauseFinder::unseen ? Cause::cold : Cause::capacity;
    }

    void flush(U64 line) {
        const U32 before = std::exchange(base_.state_of(line), CauseFinder::unseen);
        if (before < CauseFinder::first_position) return;
        vacate(before);
        ++free_lines_;
    }
    void empty(U32 slot) { states_[slot] = nullptr; }

    /// Numbers the lines held from `first` on, in order of use, and returns the next number. `rank_stamps()` may then
    /// rewrite the stamps with smaller numbers, before those of the lines held get theirs.
    template <class Rank>
    U32 renumber(U32 first, Rank rank_stamps) {
        const U32 end = first + static_cast<U32>(lines_ - free_lines_);
        for (U32 position = first; position < end; ++position) queue_[position] = take_oldest();
        rank_stamps();
        for (U32 position = first; position < end; ++position) {
            place(queue_[position], position);
            if (is_in_slot(queue_[position])) stamps_[queue_[position].slot()] = static_cast<Stamp>(position);
        }
        oldest_word_ = 0;
        return end;
    }

    /// Lets `base` go on from here. Only right after `renumber`.
    void hand_over(U32 first, U32 end) {
        for (U32 position = first; position < end; ++position) base_.adopt(*queue_[position].state());
    }

private:
    static constexpr U32 positions = 1U << 8 * sizeof(Stamp);

    /// A line's state and the slot where it was last seen, in one word.
    class Queued {
    public:
        Queued(U32* state, U32 slot)
            : bits_{state_field.holding(reinterpret_cast<U64>(state)) | slot_field.holding(slot)} {}
        [[nodiscard]] U32* state() const { return reinterpret_cast<U32*>(state_field.read(bits_)); }
        [[nodiscard]] U32 slot() const { return static_cast<U32>(slot_field.read(bits_)); }

    private:
        static constexpr Field slot_field{0, 16};
        static constexpr Field state_field{16, 48};
        U64 bits_;
    };

    [[nodiscard]] bool is_in_slot(Queued line) const { return states_[line.slot()] == line.state(); }
    void vacate(U32 position) { occupied_[position / 64] &= ~(U64{1} << position % 64); }
    void place(Queued line, U32 position) {
        *line.state() = position;
        queue_[position] = line;
        occupied_[position / 64] |= U64{1} << position % 64;
    }

    [[gnu::always_inline]] Queued take_oldest() {
        for (U64 word = oldest_word_;;) {
            while (occupied_[word] == 0) ++word;
            const auto position = static_cast<U32>(word * 64) + static_cast<U32>(__builtin_ctzll(occupied_[word]));
            occupied_[word] &= occupied_[word] - 1;
            const Queued line = queue_[position];
            const U32 last_use = is_in_slot(line) ? stamps_[line.slot()] : position;
            if (last_use == position) {
                oldest_word_ = word;
                return line;
            }
            place(line, last_use);
        }
    }

    CauseFinder& base_;
    Stamp* stamps_;
    U64 lines_;
    U64 free_lines_;
    Array<U32*> states_;  ///< by slot
    Array<Queued> queue_{positions};
    Array<U64> occupied_{positions / 64};
    U64 oldest_word_ = 0;
};

}  // namespace countersign::sim
