#pragma once

#include "trace.hpp"

namespace countersign::sim {

/// Says why a line would miss, by keeping a fully associative LRU cache of the same size: `cold` if the line was never
/// seen (or was flushed), `capacity` if that cache has lost it too, and otherwise `conflict`.
///
/// The lines held are a queue in order of last use. Using one adds it to the end again, so nothing is searched;
/// its earlier place is a hole, known by the line's state pointing elsewhere.
class CauseFinder {
public:
    explicit CauseFinder(Shape shape)
        : line_shift_{shape.line_shift()},
          free_lines_{shape.lines()},
          queue_{first_position + 2 * shape.lines() + Requests::capacity} {}

    // A line's state is one of these, or its position in the queue.
    static constexpr U32 unseen = 0;
    static constexpr U32 lost = 1;
    static constexpr U32 first_position = 2;

    /// Serves `requests`, and copies each to `explained` with the cause that it has if it misses.
    [[gnu::noinline]] void take(const Requests& requests, Requests& explained) {
        make_room_for(requests.size);
        explained.size = requests.size;
        const unsigned shift = line_shift_;
        U64 end = end_;
        Request* copy = explained.begin();
        for (Request request : requests) {
            request.what.set(Cause::conflict);
            if (request.what.kind() == Kind::flush) [[unlikely]]
                flush(request.address >> shift);
            else
                touch(request.address >> shift, end, [&](Cause cause) { request.what.set(cause); });
            *copy++ = request;
        }
        end_ = end;
    }

    /// Uses one line.
    Cause take(U64 line) {
        Cause found = Cause::conflict;
        make_room_for(1);
        touch(line, end_, [&](Cause cause) { found = cause; });
        return found;
    }

    void flush(U64 line) { free_lines_ += std::exchange(state_of(line), unseen) >= first_position ? 1 : 0; }

    U32& state_of(U64 line) { return states_[line / group_lines][line % group_lines]; }

    /// Holds a line, as the most recent, while there is room.
    void adopt(U32& state) {
        --free_lines_;
        state = static_cast<U32>(end_);
        queue_[end_++] = &state;
    }

private:
    static constexpr U64 group_lines = 256;

    void make_room_for(U32 touches) {
        if (end_ + touches > queue_.size()) close_holes();
    }

    /// Calls `note(cause)` unless the cause is `conflict`.
    template <class Note>
    [[gnu::always_inline]] void touch(U64 line, U64& end, Note note) {
        U32& state = state_of(line);
        const U32 before = std::exchange(state, static_cast<U32>(end));
        queue_[end++] = &state;
        if (before >= first_position) return;
        note(before == unseen ? Cause::cold : Cause::capacity);
        if (free_lines_ != 0) {
            --free_lines_;
            return;
        }
        U64 oldest = oldest_;
        while (*queue_[oldest] != oldest) ++oldest;
        *queue_[oldest] = lost;
        oldest_ = oldest + 1;
    }

    [[gnu::noinline]] void close_holes() {
        U32** const queue = queue_.begin();
        U64 kept = first_position;
        for (U64 position = oldest_, end = end_; position < end; ++position) {
            U32* const state = queue[position];
            if (*state != position) [[likely]]
                continue;
            queue[kept] = state;
            *state = static_cast<U32>(kept++);
        }
        oldest_ = first_position;
        end_ = kept;
    }

    unsigned line_shift_;
    U64 free_lines_;
    RecordMap<std::array<U32, group_lines>> states_;
    Array<U32*> queue_;
    U64 oldest_ = first_position;
    U64 end_ = first_position;
};

}  // namespace countersign::sim
