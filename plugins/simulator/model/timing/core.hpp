#pragma once

#include "blocks.hpp"
#include "memory.hpp"
#include "model/branchless.hpp"

namespace countersign::sim {

/// Time that one entry of a trace is to blame for.
struct Charge {
    Ticks ticks;
    U32 position;
    Spent reason;
    Depth depth;  ///< of the line that it waited for, if any
};

/// Calls `visit(counter)` for each counter that a charge belongs to.
template <class Visit>
void for_each_counter(const Charge& charge, Visit visit) {
    visit(time_counter(charge.reason));
    if (charge.depth != 0) visit(wait_counter(static_cast<Level>(charge.depth - 1)));
}

/// An out-of-order core. It replays each block's ops with the addresses in the trace, and gives every value the time at
/// which it is ready. Instructions enter in order, a window's length at most ahead of the oldest, and leave in order.
/// The time is that of the last to leave, and whatever holds up the oldest is charged for the wait. When that is the
/// work on a stream's line that has only just come, the stream is charged: on time, the work would have overlapped.
class Core {
public:
    Core(const TimingParameters& parameters, Shape l1d, const Blocks& blocks, BranchPredictor& predictor)
        : memory{parameters, l1d}, is_{parameters}, blocks_{blocks}, predictor_{predictor} {}

    /// Runs the entries from `first` to `end`, each of which found its line at its depth, and adds to `charges`.
    [[gnu::noinline]] void run(Trace trace, const Depth* depths, U32 first, U32 end, List<Charge>& charges) {
        charges_ = &charges;
        start_serial_ = serial_ - first;
        first_ = code_position_ = first;
        Now now = now_;
        for (U32 position = first; position < end; ++position) {
            const Entry step = trace.entries[position];
            if (entry::kind_of(step) == Kind::fetch)
                fetch(now, step, depths[position], position);
            else if (const Op* op = next_access(now))
                access(now, *op, step, depths[position], position);
        }
        charge_stream(now);
        charge_core(now.left);
        now_ = now;
        serial_ += end - first;
    }

    /// Call this when entries have been left out.
    void forget_block() { now_.next = nullptr; }

    Memory memory;

private:
    /// The window is kept in steps of this many instructions, more than enter at once.
    static constexpr U32 window_step = Op::most_instructions + 1;

    /// What every op changes. `run` works on a copy, which can stay in registers.
    struct Now {
        Ticks entered;
        Ticks left;
        const Op* next;
    };
    struct Store {
        Arrival arrival;
        U32 serial;  ///< of its entry
    };
    struct Forward {
        U64 address;
        Ticks ready;
        U32 store;  ///< by count
    };

    [[gnu::always_inline]] void fetch(Now& now, Entry step, Depth depth, U32 position) {
        constexpr Ticks least_charge = 32 * ticks_per_cycle;
        const U64 address = entry::address_of(step);
        const Op* const block = entry::starts_block(step) ? blocks_.find(address).data() : nullptr;
        if (entry::starts_block(step)) {
            finish_block(now, static_cast<U32>(address));
            now.next = block;
            charge_stream(now);
        }
        if (now.left - charged_ >= least_charge && stream_.arrival.time == 0) [[unlikely]]
            charge_core(now.left);
        code_position_ = position;
        if (depth != 0) [[unlikely]] {
            // The predictor leads the fetches, except just after it was wrong.
            const Ticks start = std::max(redirected_, now.entered - std::min(now.entered, is_.fetch_ahead));
            hold_entry(now, {memory.take({address, Kind::fetch, depth, 0, start, start}).time, Spent::code}, position);
        }
        if (block != nullptr) enter(now, *now.next++);
    }

    /// Runs the ops before the block's next access. Null if it has none.
    [[gnu::always_inline]] const Op* next_access(Now& now) {
        if (now.next == nullptr) return nullptr;
        for (;; ++now.next) {
            const Op& op = *now.next;
            if (op.does == Op::Does::access || op.does == Op::Does::copy) return now.next++;
            if (op.does >= Op::Does::end) return nullptr;
            if (op.does == Op::Does::branch)
                branch(now, op, 0);
            else
                step_over(now, op);
        }
    }

    [[gnu::always_inline]] void finish_block(Now& now, U32 next_start) {
        const Op* op = now.next;
        if (op == nullptr) return;
        for (;; ++op) {
            if (op->does < Op::Does::branch) {
                step_over(now, *op);
                continue;
            }
            if (op->does == Op::Does::end) break;
            const bool is_conditional = op->does == Op::Does::branch;
            const bool leaves = !is_conditional || op->target == next_start;
            branch(
                now, *op,
                static_cast<BranchPredictor::Outcome>(is_conditional ? U32{leaves} : next_start * 0x9e3779b1U >> 16));
            if (leaves || op[1].does == Op::Does::end) break;
        }
        if (op->instruction != next_start) jump(now, op->instruction + next_start * 0x9e3779b1U);
    }

    [[gnu::always_inline]] void step_over(Now& now, const Op& op) {
        if (op.does == Op::Does::store) {
            store(now, op);
        } else if (op.does == Op::Does::enter) {
            if (op.target != 0) jump(now, op.target);
            enter(now, op);
        } else {
            compute(now, op);  // also an access that its mask left out
        }
    }

    [[gnu::always_inline]] void jump(Now& now, U32 name) {
        now.entered = jumps_.take(now.entered, is_.jump_interval);
        predictor_.note_jump(name);
    }

    [[gnu::always_inline]] void enter(Now& now, const Op& op) {
        const Ticks interval = op.instructions * is_.instruction_interval;
        const auto left_at = [&](U32 count) -> Ticks& {
            return left_by_count_[count / window_step % left_by_count_.size()];
        };
        left_at(count_) = now.left;
        count_ += op.instructions;
        now.left += interval;
        now.entered = std::max(now.entered + interval, left_at(count_ - is_.window));
    }

    [[nodiscard, gnu::always_inline]] Ticks start_of(const Now& now, const Op& op) const {
        return std::max(std::max(now.entered, ready_[op.inputs[0]]),
                        std::max(ready_[op.inputs[1]], ready_[op.inputs[2]]));
    }

    [[gnu::always_inline]] void finish(Now& now, const Op& op, Ticks ready) {
        ready_[op.result] = ready_[op.second_result] = ready;
        now.left = std::max(now.left, ready);
    }

    [[gnu::always_inline]] void compute(Now& now, const Op& op) {
        Ticks start = start_of(now, op);
        const Ticks latency = is_.unit_latency[static_cast<unsigned>(op.unit)];
        if (op.unit > Unit::multiply) {
            if (op.unit == Unit::atomic) now.entered += latency;
            start = std::max(start, op.unit >= Unit::divide ? divider_.take(now.entered, is_.divide_interval)
                                                            : vector_units_.take(now.entered, is_.vector_interval));
        }
        finish(now, op, start + latency);
    }

    [[gnu::always_inline]] void branch(Now& now, const Op& op, BranchPredictor::Outcome outcome) {
        const Ticks start = start_of(now, op);
        now.left = std::max(now.left, start + ticks_per_cycle);
        if (predictor_.foresees(op.instruction, op.guess, outcome)) return;
        hold_entry(now, {start + is_.mispredict, Spent::branch}, code_position_);
        redirected_ = now.entered;
    }

    [[gnu::always_inline]] void access(Now& now, const Op& op, Entry step, Depth depth, U32 position) {
        const Kind kind = entry::kind_of(step);
        const U64 address = entry::address_of(step);
        if (kind == Kind::flush) return;
        if (depth == contested) [[unlikely]] {
            win_line(now, position);
            depth = 0;
        }
        if (op.does == Op::Does::copy) {
            now.entered += (entry::size_less_one.read(step) + 1) * is_.copied_byte_interval;
            if (depth == 0) return;
            Arrival arrival = memory.take({address, kind, depth, op.instruction, now.entered, now.entered});
            arrival.time -= is_.latency[0];
            return hold_entry(now, arrival, position);
        }
        const Ticks interval = op.unit == Unit::vector ? is_.vector_load_interval : is_.load_interval;
        const Ticks start = std::max(start_of(now, op), load_units_.take(now.entered, reads(kind) ? interval : 0));
        const Arrival arrival = memory.take({address, kind, depth, op.instruction, now.entered, start});
        if (writes(kind)) stored_ = {address, {arrival, start_serial_ + position}};
        if (!reads(kind)) return;

        const Forward& forward = forward_at(address);
        const bool is_forwarded = both(forward.address == address, store_count_ - forward.store <= is_.store_buffer);
        const Ticks forwarded = op.unit == Unit::integer
                                    ? std::max(forward.ready, start) + is_.renaming
                                    : std::max(forward.ready + is_.forwarding, start + is_.latency[0]);
        if (arrival.time == start + is_.latency[0] || (is_forwarded && depth == 0)) [[likely]]
            return finish(now, op, is_forwarded ? forwarded : arrival.time);
        // What was scheduled to follow a hit is run again.
        if (depth != 0)
            hold_entry(now, {now.entered + is_.replay, arrival.reason, arrival.depth}, position, is_.replay);
        wait_for(now, arrival, position);
        finish(now, op, arrival.time);
        // Where computing sets the pace, lines come long before their turn.
        constexpr Ticks just_now = 16 * ticks_per_cycle;
        if (arrival.reason != Spent::bandwidth || now.left > arrival.time + just_now) return;
        charge_stream(now);
        stream_ = {arrival, position, now.left - charged_};
    }

    /// For the time since its line came that nothing else was blamed for.
    [[gnu::always_inline]] void charge_stream(const Now& now) {
        if (stream_.arrival.time == 0) [[likely]]
            return;
        if (const Ticks since = now.left - charged_ - stream_.uncharged; since != 0)
            charge(since, stream_.arrival, stream_.position);
        stream_.arrival.time = 0;
    }

    /// The counts have a line change cores at every chance. A real core makes the most of each visit, and then stalls:
    /// what it had begun on the line is undone, or queues behind it.
    [[gnu::always_inline]] void win_line(Now& now, U32 position) {
        if (now.left < keeps_lines_until_) return;
        hold_entry(now, {now.left + is_.transfer, Spent::sharing, depth_of_other_core}, position);
        keeps_lines_until_ = now.left + is_.tenure;
    }

    /// Stores reach L1 in order after they have left, and wait for that in a buffer.
    [[gnu::always_inline]] void store(Now& now, const Op& op) {
        const auto stores_ago = [&](U32 count) -> Store& { return stores_[(store_count_ - count) % stores_.size()]; };
        if (const Store& oldest = stores_ago(is_.store_buffer); oldest.arrival.time > now.entered) {
            const U32 position = oldest.serial - start_serial_;
            hold_entry(now, oldest.arrival,
                       position >= first_ && position < max_trace_entries ? position : code_position_);
        }
        const Ticks ready = start_of(now, op);
        now.left = std::max(now.left, ready);
        forward_at(stored_.address) = {stored_.address, ready, store_count_};
        // It takes the blame from whichever it waits for: the store before it, or its own line.
        Store& written = stores_ago(0) = stores_ago(1);
        written.arrival.time += is_.store_interval;
        if (stored_.store.arrival.time > written.arrival.time) written = stored_.store;
        if (now.left > written.arrival.time) written.arrival = {now.left};
        ++store_count_;
    }

    Forward& forward_at(U64 address) { return forwards_[(address ^ address >> 10) % forwards_.size()]; }

    /// Lets no instruction enter before `arrival`. Those that have entered need `backlog` longer too.
    [[gnu::always_inline]] void hold_entry(Now& now, Arrival arrival, U32 position, Ticks backlog = 0) {
        now.entered = std::max(now.entered, arrival.time);
        // What enters next would wait for L1 in any case, which must not pass for the core's own work.
        arrival.time = std::max(now.entered + is_.latency[0], now.left + backlog);
        wait_for(now, arrival, position);
    }

    [[gnu::always_inline]] void wait_for(Now& now, const Arrival& arrival, U32 position) {
        if (arrival.time > now.left) charge(arrival.time - std::exchange(now.left, arrival.time), arrival, position);
    }

    [[gnu::noinline]] void charge(Ticks wait, Arrival arrival, U32 position) {
        const Ticks translating = wait * arrival.translation_share / 256;
        if (translating != 0) charges_->push({translating, position, Spent::tlb, 0});
        charged_ += translating;
        if (arrival.reason == Spent::core) return;
        charges_->push({wait - translating, position, arrival.reason, arrival.depth});
        charged_ += wait - translating;
    }

    /// Charges the time that nothing else was blamed for to the code that ran.
    [[gnu::noinline]] void charge_core(Ticks left) {
        if (left != charged_) charges_->push({left - charged_, code_position_, Spent::core, 0});
        charged_ = left;
    }

    TimingParameters is_;
    const Blocks& blocks_;
    BranchPredictor& predictor_;

    Now now_{};
    Ticks redirected_ = 0;
    Ticks keeps_lines_until_ = 0;
    U32 count_ = 0;  ///< of instructions
    std::array<Ticks, 2 * TimingParameters::most_window / window_step> left_by_count_{};
    std::array<Ticks, 256> ready_{};
    Queue jumps_;
    Queue load_units_;
    Queue vector_units_;
    Queue divider_;

    struct {
        U64 address;
        Store store;
    } stored_{};
    std::array<Store, TimingParameters::most_queued> stores_{};
    U32 store_count_ = 0;
    std::array<Forward, 1024> forwards_{};

    struct {
        Arrival arrival;
        U32 position;
        Ticks uncharged;  ///< until then
    } stream_{};
    List<Charge>* charges_ = nullptr;
    Ticks charged_ = 0;
    U32 serial_ = 0;        ///< counts the entries that were run
    U32 start_serial_ = 0;  ///< what that would be at the start of this trace
    U32 first_ = 0;
    U32 code_position_ = 0;
};

}  // namespace countersign::sim
