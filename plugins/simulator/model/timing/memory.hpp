#pragma once

#include "model/strides.hpp"
#include "model/trace.hpp"
#include "tlb.hpp"

#include <algorithm>

namespace countersign::sim {

/// Something that serves one request at a time. Its clock follows the instructions as they enter the core, and not the
/// times at which they can run, so a request that must wait for its address holds up no other.
class Queue {
public:
    /// Returns when this request's turn begins.
    Ticks take(Ticks now, Ticks interval) {
        const Ticks turn = std::max(free_, now);
        free_ = turn + interval;
        return turn;
    }

private:
    Ticks free_ = 0;
};

/// When data is there, and what to blame if that is late.
struct Arrival {
    Ticks time = 0;
    Spent reason = Spent::core;
    Depth depth = 0;
    U8 translation_share = 0;  ///< of the delay, in 256ths
};

/// When the lines arrive that one core asks for. Which level has them is known already.
class Memory {
public:
    Memory(const TimingParameters& parameters, Shape l1d)
        : is_{parameters}, line_shift_{l1d.line_shift()}, l1d_{l1d}, sets_{l1d.sets} {}

    struct Access {
        U64 address;
        Kind kind;
        Depth depth;
        U32 instruction;
        Ticks now;    ///< when it entered the core
        Ticks start;  ///< when it can run
    };

    [[gnu::always_inline]] Arrival take(const Access& access) {
        const U64 number = access.address >> line_shift_;
        const Line& line = line_at(number);
        const Ticks hit = access.start + is_.latency[0];
        const bool is_settled =
            line.number != number || (line.arrival.time <= hit && !(line.is_clean && writes(access.kind)));
        if (access.depth == 0 && is_settled && first_tlb_.has(access.address)) [[likely]]
            return {hit};
        return take_slowly(access);
    }

    /// Takes the misses of L2 and of the last level in a trace that is not timed. The tables of pages and of
    /// neighbours are too large to warm up later, and a slow stream too sparse.
    void pass(const Requests& misses, const Requests& from_memory) {
        for (const Request& miss : misses) tlb_.misses(miss.address);
        for (const Request& miss : from_memory) note_fetched(miss.address >> line_shift_);
        if (misses.size > most_sparse_misses) return;
        for (const Request& miss : misses) {
            const U64 number = miss.address >> line_shift_;
            line_at(number) = {.number = number, .run_length = stream_to(number).length};
        }
    }

    /// While this holds, a stream that shows itself is taken to have run since long before.
    bool is_warming_up = false;

private:
    /// Accesses at equal steps. Prefetchers run further ahead of a longer one.
    struct Run {
        Ticks last_arrival;
        U32 length;
    };
    struct Line {
        U64 number;
        Ticks asked;
        Arrival arrival;
        U32 run_length;
        bool is_clean;
    };
    /// A line from memory.
    struct Fetched {
        U32 line;
        U32 count;  ///< of those until then
    };
    struct Strider {
        Steps steps;
        Run run;
    };
    /// Fewer misses than this at once are a chain.
    static constexpr U32 overlapping_misses = 3;
    static constexpr U32 most_sparse_misses = 64;
    static constexpr Ticks never = ~Ticks{0};
    /// So many that few lines within reach share one.
    static constexpr U32 fetched_cells = 4 * TimingParameters::most_reach;
    static constexpr U32 longest_run = 1024;

    [[nodiscard]] Line& line_at(U64 number) { return lines_[(number ^ number >> 9) % lines_.size()]; }

    /// A line that L1 has in the counts may still be on its way.
    Arrival from_l1(U64 address, Ticks start) {
        const Line& line = line_at(address >> line_shift_);
        const Ticks hit = start + is_.latency[0];
        return line.number == address >> line_shift_ && line.arrival.time > hit ? line.arrival : Arrival{hit};
    }

    [[gnu::noinline]] Arrival take_slowly(const Access& access) {
        const Ticks start =
            access.kind != Kind::fetch && first_tlb_.misses(access.address) ? translated(access) : access.start;
        Arrival arrival = access.depth == 0             ? from_l1(access.address, start)
                          : access.depth == handed_over ? from_other_core(access, start)
                                                        : from_below<false>(access, start);
        if (start != access.start)
            arrival.translation_share =
                static_cast<U8>(255 * (start - access.start) /
                                std::max(arrival.time - access.start - is_.latency[0], start - access.start));
        Line& line = line_at(access.address >> line_shift_);
        if (access.depth != 0) {
            line.arrival = arrival;
            if (!is_data(access.kind) && arrival.reason == Spent::chain) line.arrival.reason = Spent::prefetch;
        }
        if (writes(access.kind) && line.is_clean && line.number == access.address >> line_shift_)
            write_to(line, access.now, arrival);
        return arrival;
    }

    Ticks translated(const Access& access) {
        if (!tlb_.misses(access.address)) return access.start + is_.tlb_hit;
        return std::max(access.start, walkers_.take(access.now, is_.walk_interval)) + is_.walk;
    }

    Arrival from_other_core(Access access, Ticks start) {
        access.depth = depth_of_other_core;
        Arrival arrival = from_below<true>(access, start);
        arrival.reason = Spent::sharing;
        return arrival;
    }

    template <bool IsHandedOver>
    Arrival from_below(const Access& access, Ticks start) {
        const U64 number = access.address >> line_shift_;
        const Ticks latency = IsHandedOver ? is_.transfer : is_.latency[access.depth];
        const auto misses_ago = [&](U32 count) -> Ticks& { return misses_[(miss_count_ - count) % misses_.size()]; };
        const Ticks slot_is_free = misses_ago(is_.outstanding_misses);
        const bool is_alone =
            misses_ago(overlapping_misses) <= start || (!is_data(access.kind) && slot_is_free <= start);
        Arrival arrival{std::max(start, slot_is_free) + latency, is_alone ? Spent::chain : Spent::overlap,
                        access.depth};
        if (access.depth == depth_count - 1) arrival.time = with_neighbour(number, arrival.time);

        const Run stream = stream_to(number);
        Strider& strider = striders_[access.instruction / 2 % striders_.size()];
        follow(strider, number);
        // Neighbours that keep changing cores are no stream.
        const Ticks prefetched = IsHandedOver && strider.run.length == 0
                                     ? never
                                     : std::min(prefetched_by(stream, is_.stream_depth, latency),
                                                prefetched_by(strider.run, is_.stride_depth, latency));
        if (prefetched != never) arrival.reason = Spent::bandwidth;
        const bool is_prefetched = prefetched < arrival.time;
        if (is_prefetched) arrival = {std::max(prefetched, start + is_.latency[0]), Spent::bandwidth, access.depth};

        wait_for(levels_[access.depth].take(access.now, is_.read_interval[access.depth]), Spent::bandwidth, arrival);
        // A set takes in one line at a time.
        if (access.kind != Kind::fetch && !skips_l1(access.kind))
            wait_for(sets_[l1d_.set_of(number)].take(std::max(access.now, slot_is_free), is_.set_load_interval),
                     Spent::conflict, arrival);

        Line& line = line_at(number);
        if (line.number == number && line.arrival.time > arrival.time) arrival = line.arrival;
        if ((!is_prefetched || arrival.reason == Spent::conflict) && access.kind != Kind::fetch) {
            misses_ago(0) = arrival.time;
            ++miss_count_;
        }
        line.number = number;
        line.asked = start;
        line.is_clean = true;
        line.run_length = stream.length;
        strider.run.last_arrival = arrival.time;
        return arrival;
    }

    [[nodiscard]] Fetched& fetched_at(U64 number) const { return fetched_[spread(number) % fetched_cells]; }
    void note_fetched(U64 number) { fetched_at(number) = {static_cast<U32>(number), ++fetched_count_}; }

    /// When a line from memory arrives, if it is `due` unaided. A miss beside it, not long ago, will have sent for it.
    /// That needs no pattern, so it serves hundreds of streams, but it is only one line ahead.
    Ticks with_neighbour(U64 number, Ticks due) {
        note_fetched(number);
        for (const U64 beside : {number - 1, number + 1}) {
            const Fetched& last = fetched_at(beside);
            if (last.line != static_cast<U32>(beside) || fetched_count_ - last.count > is_.next_line_reach) continue;
            const Line& line = line_at(beside);
            const Ticks arrives = line.number == beside ? line.asked + is_.latency.back() : 0;
            return std::clamp(arrives, due - is_.next_line_gain, due);
        }
        return due;
    }

    /// The line will have to be written back, which holds up its set and its level once more.
    void write_to(Line& line, Ticks now, Arrival& arrival) {
        line.is_clean = false;
        const Depth depth = line.arrival.depth;
        const Ticks before = arrival.time;
        wait_for(levels_[depth].take(now, is_.write_back_interval[depth]), Spent::bandwidth, arrival);
        wait_for(sets_[l1d_.set_of(line.number)].take(now, is_.set_write_back_interval), Spent::conflict, arrival);
        if (arrival.time != before) arrival.depth = depth;
    }

    void wait_for(Ticks turn, Spent reason, Arrival& arrival) const {
        if (turn + is_.latency[0] > arrival.time) arrival = {turn + is_.latency[0], reason, arrival.depth};
    }

    [[nodiscard]] U32 one_longer(U32 length) const {
        return is_warming_up && length != 0 ? longest_run : std::min(length + 1, longest_run);
    }

    /// Misses of any instructions, from one line to the next in either direction.
    Run stream_to(U64 number) {
        Run longest{};
        for (const U64 neighbour : {number - 1, number + 1})
            if (const Line& line = line_at(neighbour); line.number == neighbour && line.run_length >= longest.length)
                longest = {line.arrival.time, one_longer(line.run_length)};
        return longest;
    }

    void follow(Strider& strider, U64 number) const {
        const bool repeats =
            strider.steps.repeat_to(static_cast<std::int64_t>(number), is_.prefetch_stride_bytes >> line_shift_);
        strider.run.length = repeats ? one_longer(strider.run.length) : 0;
    }

    /// With `depth` lines on their way at once, they arrive that many to a latency.
    static Ticks prefetched_by(Run run, U32 depth, Ticks latency) {
        return run.length < 2 || depth == 0 ? never : run.last_arrival + latency / std::min(2 * run.length, depth);
    }

    TimingParameters is_;
    unsigned line_shift_;
    Shape l1d_;
    Tlb first_tlb_{is_.first_tlb_entries};
    Tlb tlb_{is_.tlb_entries};
    Queue walkers_;
    std::array<Queue, depth_count> levels_{};
    Array<Queue> sets_;
    std::array<Ticks, TimingParameters::most_queued> misses_{};
    U32 miss_count_ = 0;
    std::array<Line, 512> lines_{};  ///< of recent misses
    std::array<Strider, 1024> striders_{};
    Array<Fetched> fetched_{fetched_cells};
    U32 fetched_count_ = 0;
};

}  // namespace countersign::sim
