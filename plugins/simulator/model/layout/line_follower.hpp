#pragma once

#include "model/branchless.hpp"
#include "model/trace.hpp"

namespace countersign::sim {

struct LineCounts {
    U64 fetched;     ///< into L1d
    U64 followed;    ///< each as many times as it stands for
    U64 used_bytes;  ///< of those that were followed
};

/// Finds which bytes of a line are used while it is in L1. It needs no evictions: a line that has left is not used
/// again until it has missed again.
///
/// That costs a step for every access, so a long run is followed only in windows. Each takes on the lines that miss in
/// it, and goes on until L1 has been refilled twice. Its clock counts misses, and also entries, for a program that has
/// few. A window comes early when an instruction keeps fetching lines of which none was followed, as in a new phase.
class LineFollower {
public:
    LineFollower(Shape l1d, bool may_sample)
        : line_shift_{l1d.line_shift()}, refills_{2 * l1d.lines()}, window_end_{may_sample ? first_window : ~U64{0}} {}

    /// `counts_at(position)` gives the LineCounts of a miss. They must stay in place.
    template <class CountsAt>
    void take(Trace trace, const Requests& misses, CountsAt counts_at) {
        bool has_unknown = false;
        U64 filled = 0;
        for (const Request& miss : misses) {
            LineCounts& counts = counts_at(miss.position);
            counts.fetched += fills(miss) ? 1 : 0;
            filled += fills(miss) ? 1 : 0;
            has_unknown |= both(counts.followed == 0, counts.fetched > most_unknown);
        }
        if (!is_open_ && clock_ - window_end_ >= (has_unknown ? gap_ / 3 : gap_)) open_window();
        if (is_open_) follow(trace, misses, counts_at);
        // Where little misses, a window costs much and tells little.
        clock_ += filled * entries_per_miss + (is_open_ ? trace.size : trace.size / 8);
        if (is_open_ && clock_ >= window_end_ && clock_ - window_end_ >= time_to_leave()) close_window();
    }

    /// Counts the lines that are still being followed.
    void settle_all() {
        while (taken_.size() != 0) settle(slots_[taken_.pop()]);
    }

private:
    // The clock's unit is an entry.
    static constexpr U64 entries_per_miss = 256;
    static constexpr U64 first_window = 32768 * entries_per_miss;
    static constexpr U64 window = 2048 * entries_per_miss;
    static constexpr U64 longest_gap = 40000 * entries_per_miss;
    static constexpr U64 most_unknown = 64;
    static constexpr unsigned slot_bits = 14;

    struct Slot {
        U64 key;
        U64 used;
        LineCounts* counts;  ///< null if it missed after the window
        U64 since;           ///< 0 if it is free
    };

    static bool fills(const Request& miss) { return miss.what.is_data() || miss.what.kind() == Kind::prefetch; }
    static U32 index_of(U64 key) { return static_cast<U32>(key + (key >> slot_bits) * 5689) % (1U << slot_bits); }

    void open_window() {
        is_open_ = true;
        weight_ = (clock_ - window_end_) / window + 1;
        window_end_ = clock_ + window;
    }

    void close_window() {
        is_open_ = false;
        settle_all();
        random_ = mixed(random_, 1);
        const U64 mean = std::min(clock_ / 32, longest_gap);
        gap_ = time_to_leave() + mean / 2 + (mean * (random_ >> 56) >> 8);
        threads_ = 0;
    }

    /// Each thread has an L1 of its own to refill.
    [[nodiscard]] U64 time_to_leave() const {
        return refills_ * entries_per_miss * static_cast<U64>(std::popcount(threads_));
    }

    template <class CountsAt>
    [[gnu::noinline]] void follow(Trace trace, const Requests& misses, CountsAt counts_at) {
        threads_ |= U64{1} << trace.thread % 64;
        const U64 first_key = trace.thread * 0x1000'0000'0bf1U;
        const U64 stay = time_to_leave();
        U32 position = 0;
        for (const Request& miss : misses) {
            if (!fills(miss)) continue;
            for (; position < miss.position; ++position) use(trace.entries[position], first_key);
            const U64 key = first_key + (miss.address >> line_shift_);
            Slot& slot = slots_[index_of(key)];
            const bool is_free = slot.since == 0;
            // Cutting the other line short would bias the result, and passing this one over does not.
            if (!is_free && slot.key != key && clock_ - slot.since < stay) continue;
            if (is_free) taken_.push(index_of(key));
            settle(slot);
            slot = {key, 0, clock_ < window_end_ ? &counts_at(miss.position) : nullptr, clock_};
        }
        for (; position < trace.size; ++position) use(trace.entries[position], first_key);
    }

    [[gnu::always_inline]] void use(Entry step, U64 first_key) {
        if (!is_data(entry::kind_of(step))) return;
        const U64 last = entry::last_address_of(step);
        for (U64 address = entry::address_of(step);; address = ((address >> line_shift_) + 1) << line_shift_) {
            const U64 key = first_key + (address >> line_shift_);
            Slot& slot = slots_[index_of(key)];
            if (slot.key == key) slot.used |= bytes_in_line(address, last, line_shift_);
            if ((address ^ last) >> line_shift_ == 0) [[likely]]
                return;
        }
    }

    void settle(Slot& slot) const {
        if (slot.counts != nullptr) {
            slot.counts->followed += weight_;
            slot.counts->used_bytes += weight_ * static_cast<U64>(std::popcount(slot.used))
                                       << line_part_shift(line_shift_);
        }
        slot = {};
    }

    unsigned line_shift_;
    U64 refills_;
    U64 clock_ = 1;
    bool is_open_ = true;
    U64 window_end_;
    U64 gap_ = 0;      ///< from there to the next window
    U64 weight_ = 1;   ///< the window stands for so many times its length
    U64 threads_ = 0;  ///< that ran in this window, a bit for each
    U64 random_ = 0;
    Array<Slot> slots_{U64{1} << slot_bits};
    List<U32> taken_;
};

}  // namespace countersign::sim
