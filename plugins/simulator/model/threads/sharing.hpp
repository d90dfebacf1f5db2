#pragma once

// Misses that other threads cause. The caches know nothing of one another. Instead a directory knows whose copies of
// each line are stale, and a hit on such a copy becomes a miss. That counts each hand-over once. Lines that have missed
// so are then watched for threads that use them at the same time (contention.hpp).

#include "contention.hpp"

namespace countersign::sim {

/// An access that missed because another thread wrote its line, or that was to a watched line.
struct SharedUse {
    U32 position;
    bool misses;
    bool is_false;           ///< the miss: the threads used different bytes
    bool is_contested;       ///< it waits for a thread that uses the line at the same time
    bool line_is_contested;  ///< any access to it ever did

    [[nodiscard]] bool waits() const { return misses || is_contested; }
};

class Sharing {
public:
    /// Of the misses in one trace.
    struct Totals {
        U32 loads;
        U32 stores;
        U32 false_ones;
        U32 waits;  ///< those misses, and the writes that only wait for readers
    };

    explicit Sharing(Shape l1d) : line_shift_{l1d.line_shift()} {}

    /// `l2_misses` would have missed in any case.
    [[gnu::noinline]] void run(Sharer& thread, Trace trace, const Requests& l2_misses) {
        if (thread.turn != turn_) begin_turn(thread);
        Pass pass{thread, trace, l2_misses.begin(), l2_misses.end(), uses_.begin()};
        line_shift_ == usual_line_shift ? take_all(pass, std::integral_constant<unsigned, usual_line_shift>{})
                                        : take_all(pass, line_shift_);
        totals_ = pass.totals;
        use_count_ = static_cast<std::size_t>(pass.next_use - uses_.begin());
    }

    // Of the last trace.
    [[nodiscard]] Totals totals() const { return totals_; }
    [[nodiscard]] std::span<const SharedUse> uses() const { return {uses_.begin(), use_count_}; }

private:
    /// A bit for each place whose copy of a line, if it has one, is stale; and `watched`.
    using Cell = U32;
    static constexpr Cell watched = Cell{1} << Sharer::places;
    static constexpr unsigned usual_line_shift = 6;
    static constexpr U64 no_line = ~U64{0};
    static constexpr U64 group_lines = 256;
    static constexpr U64 watch_count = 16384;
    static constexpr Field turn_field{entry::kind.end(), 64 - entry::kind.end()};

    struct Watch {
        static constexpr U8 full_claim = 16;
        static constexpr U8 most_suspects = 16;

        U64 line;
        U32 quiet_uses;  ///< since its last miss
        U8 claim;        ///< how many other lines it may keep out before it must be fought over again
        bool is_contested;
        U8 suspects;  ///< how many lines after it in a run are worth watching too
        Contention contention;
    };

    struct Pass {
        Sharer& thread;
        Trace trace;
        const Request* l2_miss;
        const Request* l2_end;
        SharedUse* next_use;
        Totals totals{};
        Cell own = Cell{1} << thread.place;
        // A line that is fought over is mostly used many times in a row.
        U64 watched_line = no_line;
        Watch* watch = nullptr;
        bool wrote_watched = false;

        [[gnu::always_inline]] bool hits(U32 position) {
            while (l2_miss != l2_end && l2_miss->position < position) ++l2_miss;
            return l2_miss == l2_end || l2_miss->position != position;
        }
    };

    Cell& cell_of(U64 line) { return cells_[line / group_lines][line % group_lines]; }
    [[nodiscard]] Watch& watch_of(U64 line) const { return watches_[spread(line) % watch_count]; }

    void begin_turn(Sharer& thread) {
        thread.turn = ++turn_;
        if ((turn_ & turn_field.max()) == 0) settled_ = {};
    }

    [[gnu::always_inline]] void take_all(Pass& pass, auto shift) {
        constexpr U64 slots_between_kinds = 296;
        const U64 key_mask = entry::kind.mask() | (entry::address.mask() >> shift << shift);
        const U64 turn_mark = turn_field.holding(turn_);
        const Entry* const entries = pass.trace.entries;
        for (U32 position = 0, end = pass.trace.size; position < end; ++position) {
            // An access that straddles lines has the slot of one and the key of the other, so it never matches.
            const Entry step = entries[position];
            const U64 key = ((step + entry::size_less_one.read(step)) & key_mask) | turn_mark;
            U64& settled = settled_[((step >> shift) + entry::kind.read(step) * slots_between_kinds) % settled_.size()];
            if (settled == key) [[likely]]
                continue;
            if (take(pass, step, position, shift)) settled = key;
        }
    }

    /// Returns whether such an access has nothing more to show in this turn.
    [[gnu::always_inline]] bool take(Pass& pass, Entry step, U32 position, unsigned shift) {
        const Kind kind = entry::kind_of(step);
        if (!is_data(kind)) return true;
        const U64 line = entry::address_of(step) >> shift;
        const U64 last_line = entry::last_address_of(step) >> shift;
        if (line == pass.watched_line && line == last_line && (pass.wrote_watched || !writes(kind))) {
            take_watched(pass, step, position, shift, false);
            return false;
        }
        const Cell before = renew(line, pass.own, kind);
        bool is_stale = (before & pass.own) != 0;
        for (U64 next = line + 1; next <= last_line; ++next) is_stale |= (renew(next, pass.own, kind) & pass.own) != 0;
        is_stale = is_stale && pass.hits(position);
        if ((before & watched) != 0 || (is_stale && start_watching(line))) {
            pass.watch = &watch_of(pass.watched_line = line);
            pass.wrote_watched = writes(kind);
            take_watched(pass, step, position, shift, is_stale);
            return false;
        }
        if (is_stale) add_use(pass, kind, {.position = position, .misses = true});
        return line == last_line;
    }

    [[gnu::always_inline]] void take_watched(Pass& pass, Entry step, U32 position, unsigned shift, bool is_stale) {
        // Two turns' worth, so that a writer stays watched for as long as it disturbs a reader.
        constexpr U32 most_quiet_uses = 1U << 17;
        const Kind kind = entry::kind_of(step);
        const U64 address = entry::address_of(step);
        Watch& watch = *pass.watch;
        const Contention::Finding found = watch.contention.take(
            pass.thread,
            {pass.trace.start + position, bytes_in_line(address, entry::last_address_of(step), shift), writes(kind)});
        const bool is_contested = found.is_contested && pass.hits(position);
        const bool misses = is_stale || (is_contested && found.rival_writes);
        watch.quiet_uses = misses ? 0 : watch.quiet_uses + 1;
        if (is_contested) {
            watch.claim = Watch::full_claim;
            watch.is_contested = true;
        }
        if (is_contested || (misses && found.is_false)) watch.suspects = Watch::most_suspects;
        if (watch.quiet_uses == most_quiet_uses || (is_stale && watch.contention.is_message())) {
            stop_watching(watch);
            pass.watched_line = no_line;
        }
        add_use(pass, kind, {position, misses, misses && found.is_false, is_contested, watch.is_contested});
    }

    [[gnu::always_inline]] static void add_use(Pass& pass, Kind kind, SharedUse use) {
        *pass.next_use++ = use;
        pass.totals.waits += use.waits() ? 1 : 0;
        if (!use.misses) return;
        pass.totals.loads += reads(kind) ? 1 : 0;
        pass.totals.stores += reads(kind) ? 0 : 1;
        pass.totals.false_ones += use.is_false ? 1 : 0;
    }

    /// Returns the cell as it was.
    [[gnu::always_inline]] Cell renew(U64 line, Cell own, Kind kind) {
        Cell& cell = cell_of(line);
        const Cell before = cell;
        if (const Cell after = (writes(kind) ? before | ~watched : before) & ~own; after != before) cell = after;
        return before;
    }

    /// To watch all of a buffer that is handed over would cost much, so a run of lines is judged by its first.
    [[gnu::always_inline]] bool start_watching(U64 line) {
        const U64 page = line >> (page_shift - line_shift_);
        const U64 before = std::exchange(last_missed_[spread(page) % last_missed_.size()], line);
        const bool follows = before + 1 == line || before - 1 == line;
        const U8 suspects = follows && (cell_of(before) & watched) != 0 ? watch_of(before).suspects : 0;
        return (!follows || suspects != 0) && claim_watch(line, follows ? suspects - 1 : 0);
    }

    [[gnu::noinline]] bool claim_watch(U64 line, U8 suspects) {
        Watch& watch = watch_of(line);
        if (watch.claim != 0) {
            --watch.claim;
            return false;
        }
        stop_watching(watch);
        watch = {.line = line, .suspects = suspects};
        cell_of(line) |= watched;
        return true;
    }

    [[gnu::noinline]] void stop_watching(Watch& watch) {
        cell_of(watch.line) &= ~watched;
        watch.claim = 0;
    }

    unsigned line_shift_;
    U64 turn_ = 1;
    /// Lines and kinds of access that have been seen to in this turn.
    std::array<U64, 2048> settled_{};
    RecordMap<std::array<Cell, group_lines>> cells_;
    Array<Watch> watches_{watch_count};
    std::array<U64, 64> last_missed_{};  ///< by page
    Totals totals_{};
    Array<SharedUse> uses_{max_trace_entries};
    std::size_t use_count_ = 0;
};

}  // namespace countersign::sim
