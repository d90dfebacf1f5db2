#pragma once

#include "model/trace.hpp"

namespace countersign::sim {

/// A thread, as far as sharing goes.
struct Sharer {
    /// Threads beyond this many share places, and those of one place do not disturb each other.
    static constexpr U32 places = 31;

    U32 number = 1;
    U32 place = 0;
    U64 turn = 0;  ///< its latest, by a count of all changes of thread
    /// It cannot be earlier than this, for what it has read.
    Moment floor = 0;
    /// The last in which it used what looks like a lock.
    U64 locking_turn = 0;
};

/// Works out how one line would move if threads whose turns overlap in virtual time had run side by side.
///
/// A thread's use of the line in one turn is a visit. As a visit begins, it finds the writes of others that fall beside
/// it or beside the thread's visit before, and then misses once for each, at the pace at which they were made. So it
/// misses no more often than it uses the line, nor than the others write it.
///
/// A turn can read what another wrote later in virtual time, and so seem to run beside what it really follows. Two
/// rules undo that: a thread that reads a signal moves up to its time, and under a lock a burst of writes counts once.
class Contention {
public:
    struct Access {
        Moment time;
        U64 bytes;  ///< a bit for each 64th of the line
        bool writes;
    };
    struct Finding {
        bool is_contested;  ///< another thread has the line just then
        /// Otherwise that thread only reads. A write then waits until its copy is gone, but has the data already.
        bool rival_writes;
        bool is_false;  ///< if it misses for any reason: the thread has no use for the bytes that others write
    };

    [[gnu::always_inline]] Finding take(Sharer& thread, Access access) {
        Visit& visit = visits_[0];
        const bool is_first = visit.turn != thread.turn;
        access.time = std::max(access.time, thread.floor);
        if (is_first) begin_visit(thread, access.time, access.bytes);
        if ((access.bytes & signalled_) != 0) access.time = thread.floor = std::max(access.time, signalled_at_);
        visit.add(access);
        const U64 now = access.time * fraction;
        const bool moves = now >= next_move_ && now < last_move_ && (access.writes || !rivals_only_read_);
        if (moves) next_move_ = std::max(next_move_ + gap_, now + gap_ / 2);
        excused_uses_ =
            (access.bytes & foreign_) != 0 ? most_excused_uses : excused_uses_ - (excused_uses_ != 0 ? 1 : 0);
        return {moves && !is_first, !rivals_only_read_, foreign_ != 0 && excused_uses_ == 0};
    }

    /// Whether the latest visit found all of the line written in one go.
    [[nodiscard]] bool is_message() const { return signalled_ == ~U64{0}; }

private:
    static constexpr U64 fraction = 16;  ///< of a step, in which moves are paced
    static constexpr Moment brief = 128;
    /// After a use of bytes that others write, so many more uses are of a line that the thread truly needs.
    static constexpr U64 most_excused_uses = 16;

    struct Visit {
        U32 thread;
        U32 breaks;  ///< between bursts of writes
        U64 turn;
        U64 uses;
        U64 writes;
        Moment first;
        Moment last;
        Moment first_write;
        Moment last_write;
        Moment writing;  ///< the time between those two, less the breaks
        U64 used;
        U64 written;
        U64 last_burst;  ///< its bytes

        [[gnu::always_inline]] void add(const Access& access) {
            last = access.time;
            used |= access.bytes;
            ++uses;
            if (!access.writes) return;
            if (writes++ == 0) first_write = last_write = access.time;
            const Moment gap = access.time - std::exchange(last_write, access.time);
            // Writes at random times leave next to no gap of so many times their mean.
            constexpr U64 unusual = 16;
            const bool is_break = gap > brief && gap * writes > unusual * writing;
            breaks += is_break ? 1 : 0;
            writing += is_break ? 0 : gap;
            last_burst = (is_break ? 0 : last_burst) | access.bytes;
            written |= access.bytes;
        }

        /// A flag, a barrier or a message. One that is passed as a turn begins may be passed again before it ends.
        [[nodiscard]] bool is_signal() const { return breaks <= 2 && writing <= brief * (breaks + 1); }
        [[nodiscard]] bool is_in_bursts() const {
            return breaks != 0 && 16 * writing < 15 * (last_write - first_write);
        }
    };

    /// Accesses of other threads, spread evenly over some time.
    struct Rivals {
        U64 count = 0;
        Moment first = ~Moment{0};
        Moment last = 0;

        /// If they fall after `now`, or beside the visit before.
        void add(const Rivals& more, Moment now, const Visit& before) {
            if (more.last > now || overlap(more.first, more.last, before) != 0)
                *this = {count + more.count, std::min(first, more.first), std::max(last, more.last)};
        }
    };

    [[gnu::noinline]] void begin_visit(Sharer& thread, Moment time, U64 bytes) {
        Visit* const own = std::ranges::find(visits_, thread.number, &Visit::thread);
        const Visit before = own != visits_.end() ? *own : Visit{};
        foreign_ = signalled_ = signalled_at_ = 0;
        Rivals writers;
        Rivals readers;
        for (const Visit& other : std::span{visits_.begin(), own}) {
            foreign_ |= other.written;
            if (other.is_in_bursts() && ((bytes | before.used) & other.written) != 0) thread.locking_turn = thread.turn;
            const bool is_locked = thread.locking_turn == thread.turn;
            if (other.writes == 0) {
                if (!is_locked) readers.add({other.uses, other.first, other.last}, time, before);
            } else if (other.is_signal()) {
                signalled_ |= other.last_burst;
                signalled_at_ = std::max(signalled_at_, other.last_write);
            } else {
                const U64 writes = is_locked && other.is_in_bursts() ? other.breaks + 1 : other.writes;
                writers.add({writes, other.first_write, other.last_write}, time, before);
            }
        }
        rivals_only_read_ = writers.count == 0;
        const auto [count, first, last] = rivals_only_read_ ? readers : writers;
        // What fell beside the visit before is made up for now, since that one could not know of it.
        const Moment owed = count != 0 ? overlap(first, last, before) : 0;
        next_move_ = (owed != 0 ? time : std::max(time, first)) * fraction;
        last_move_ = count != 0 ? (std::max(time, last) + owed) * fraction : 0;
        gap_ = count != 0 ? (last - first) * fraction / count : 0;

        const Visit* const dropped = own != visits_.end() ? own : least_needed();
        Visit moving{.thread = thread.number, .turn = thread.turn, .first = time};
        for (Visit* visit = visits_.begin(); visit <= dropped; ++visit) std::swap(*visit, moving);
        excused_uses_ = (before.used & foreign_) != 0 ? most_excused_uses : 0;
    }

    static Moment overlap(Moment first, Moment last, const Visit& with) {
        const Moment end = std::min(last, with.last);
        return end - std::min(end, std::max(first, with.first));
    }

    /// The oldest that only read, so that many readers do not crowd out one writer.
    Visit* least_needed() {
        for (std::size_t index = visits_.size(); index-- != 0;)
            if (visits_[index].writes == 0) return &visits_[index];
        return &visits_.back();
    }

    // Of the latest visit.
    U64 foreign_ = 0;    ///< the bytes that others have written since the thread's last
    U64 signalled_ = 0;  ///< those of them that are signals
    Moment signalled_at_ = 0;
    U64 excused_uses_ = 0;
    bool rivals_only_read_ = false;
    U64 next_move_ = 0;
    U64 last_move_ = 0;
    U64 gap_ = 0;
    /// The latest first, and one for a thread at most.
    std::array<Visit, 4> visits_{};
};

}  // namespace countersign::sim
