#pragma once

// Which calls are open. A call's entry in the trace is its store of the return address, and a return's is its load of
// that, so both name the same slot of the stack and the program does nothing more for them. Nearly always a return
// matches the last call. Where it does not, or the stack pointer has jumped, the slot says which call is ending: one
// further up after an exception or `longjmp`, or one on another stack after a switch of coroutines.

#include "call_tree.hpp"
#include "model/branchless.hpp"
#include "model/trace.hpp"
#include "model/vector/gather_bit.hpp"

namespace countersign::sim {

class CallStacks {
public:
    struct Frame {
        U64 slot;
        U32 site : 31;
        bool is_listed : 1;  ///< among the holders
        /// Up to and with this call; 0 until a count needs it.
        Path path;
    };

    /// The rest is about this thread.
    void set_thread(U32 number) {
        thread_ = &threads_[number];
        if (thread_->own == nullptr) thread_->own = thread_->running = new_stack();
    }

    void end_thread() {
        thread_->own->clear();
        spare_stacks_.push(thread_->own);
    }

    /// Takes the calls and returns at these positions, up to the first that is not before `end`. Returns that one.
    const U32* follow(Trace trace, const U32* position, U32 end) {
        Stack* stack = thread_->running;
        Frame* top = stack->top;
        for (; *position < end; ++position) {
            const Entry step = trace.entries[*position];
            const U64 slot = entry::address_of(step);
            // Calls and returns come in no order that the host could foresee.
            const bool is_call = entry::branch.read(step) == static_cast<U64>(Branch::call);
            const auto site = static_cast<U32>(trace.sites[is_call ? *position : 0]);
            if (either(either(slot > top->slot, (slot == top->slot) == is_call), top + 2 >= stack->end)) [[unlikely]] {
                stack->top = top;
                follow_unusual(slot, site, is_call);
                stack = thread_->running;
                top = stack->top;
                continue;
            }
            top[1] = {slot, site, false, 0};
            top += is_call ? 1 : -1;
        }
        stack->top = top;
        return position;
    }

    /// The program goes on with this stack pointer, which no call or return gave it.
    void jump(U64 sp) { arrive(sp, false); }

    /// A handler counts as called by the instruction that it interrupts. Its return is a `jump`.
    void begin_handler(U64 interrupted_sp, U32 interrupted_site, U64 handler_sp) {
        push(interrupted_sp - slot_bytes, interrupted_site);
        push(handler_sp, signal_site);
    }

    /// It may be `unknown_path`, unless the tree may grow.
    Path path(CallTree& tree, bool may_add) {
        const Path known = thread_->running->top->path;
        return is_settled(known, may_add) ? known : find_path(tree, may_add);
    }

    /// Outermost first. Right after a return, `with_ended` adds the call that it ended.
    [[nodiscard]] std::span<const Frame> frames(bool with_ended) const {
        const Stack& stack = *thread_->running;
        return {stack.bottom + 1, stack.top + (with_ended ? 2 : 1)};
    }

private:
    static constexpr U64 slot_bytes = 8;

    struct Stack {
        Frame* bottom;  ///< above all slots, and no call
        Frame* top;
        Frame* end;

        void clear() { *(top = bottom) = {~U64{0}, 0, true, empty_path}; }
    };
    struct Thread {
        Stack* own;
        Stack* running;
    };
    /// Where a slot was last seen. It may have been left since.
    struct Holder {
        Stack* stack;
        U64 depth;
    };

    static bool is_settled(Path path, bool may_add) { return path != 0 && (path != unknown_path || !may_add); }

    [[gnu::noinline]] Path find_path(CallTree& tree, bool may_add) {
        Frame* const top = thread_->running->top;
        Frame* frame = top;
        while (!is_settled(frame->path, may_add)) --frame;
        for (; frame != top; ++frame)
            frame[1].path =
                frame->path != unknown_path ? tree.extended(frame->path, frame[1].site, may_add) : unknown_path;
        return top->path;
    }

    [[gnu::noinline]] void follow_unusual(U64 slot, U32 site, bool is_call) {
        if (!is_call || slot >= thread_->running->top->slot) arrive(slot + slot_bytes, !is_call);
        if (is_call) push(slot, site);
    }

    void push(U64 slot, U32 site) {
        Stack& stack = *thread_->running;
        if (stack.top + 3 >= stack.end) resize(stack, 2 * static_cast<std::size_t>(stack.end - stack.bottom));
        *++stack.top = {slot, site, false, 0};
    }

    /// Ends the calls that are over once the stack pointer is `sp`.
    void arrive(U64 sp, bool by_return) {
        Stack*& running = thread_->running;
        list_slots(*running);
        if (const Holder* holder = holders_.find(sp - slot_bytes);
            holder != nullptr && holds(*holder, sp - slot_bytes)) {
            running = holder->stack;
            running->top = running->bottom + holder->depth - 1;
            return;
        }
        // No stack is smaller than this. A coroutine's may be an array in a frame, but is then entered by a return.
        constexpr U64 near_bytes = 2048;
        const bool is_near = sp + near_bytes - running->top->slot <= 2 * near_bytes;
        if (is_near || (!by_return && sp > running->top->slot && sp <= running->bottom[1].slot)) {
            while (running->top->slot < sp) --running->top;
            return;
        }
        // Whatever began at the same address before has ended.
        Stack*& begun = stacks_by_start_[sp];
        if (begun == nullptr) begun = new_stack();
        (running = begun)->clear();
    }

    static bool holds(Holder holder, U64 slot) {
        const Frame* const frame = holder.stack->bottom + holder.depth;
        return frame <= holder.stack->top && frame->slot == slot;
    }

    /// The frames below one that is listed are listed too, so each is visited once.
    void list_slots(Stack& stack) {
        for (Frame* frame = stack.top; !frame->is_listed; --frame) {
            frame->is_listed = true;
            holders_[frame->slot] = {&stack, static_cast<U64>(frame - stack.bottom)};
        }
    }

    Stack* new_stack() {
        if (spare_stacks_.size() != 0) return spare_stacks_.pop();
        constexpr std::size_t first_frames = 16;
        Stack& stack = *pool_.take<Stack>();
        stack.bottom = pool_.take<Frame>(first_frames);
        stack.end = stack.bottom + first_frames;
        stack.clear();
        return &stack;
    }

    void resize(Stack& stack, std::size_t frames) {
        Frame* const bottom = pool_.take<Frame>(frames);
        stack = {bottom, std::copy(stack.bottom, stack.top + 1, bottom) - 1, bottom + frames};
    }

    Pool pool_;
    HashMap<Thread> threads_;
    Thread* thread_ = nullptr;
    HashMap<Holder> holders_;
    HashMap<Stack*> stacks_by_start_;
    List<Stack*> spare_stacks_;
};

/// Lists the positions of a trace's calls and returns, and then one that is past its end.
inline void list_calls_and_returns(Trace trace, U32* positions) {
    static_assert(static_cast<U64>(Branch::call) == 2 && static_cast<U64>(Branch::ret) == 3);
    constexpr unsigned flag = entry::branch.shift + 1;
    for (U32 start = 0; start < trace.size; start += 64) {
        U64 found = gather_bit<flag>(trace.entries + start, std::min(trace.size - start, 64U));
        for (; found != 0; found &= found - 1) {
            *positions = start + static_cast<U32>(std::countr_zero(found));
            __builtin_prefetch(&trace.sites[*positions++]);  // another core may have written it
        }
    }
    *positions = ~U32{0};
}

}  // namespace countersign::sim
