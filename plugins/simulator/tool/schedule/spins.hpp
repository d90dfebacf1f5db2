#pragma once

// A thread spins if its trace ends in equal rounds, and one more round changes neither its registers nor its memory:
// left alone, it would go on for ever. A round with `pause` or `sched_yield` says itself that it waits, and may count
// its tries in registers or on the stack.

#include "model/threads/rounds.hpp"
#include "tool/valgrind/valgrind.hpp"

namespace countersign::sim {

/// What a spinning thread reads, and what that held.
class Watch {
public:
    Watch() = default;
    explicit Watch(std::span<const Entry> round);

    [[nodiscard]] bool is_empty() const { return size_ == 0; }
    [[nodiscard]] bool has_changed() const;

private:
    std::array<Entry, 32> loads_{};
    std::size_t size_ = 0;
    U64 contents_ = 0;
};

/// Ends the running thread's turn. `naps` is how often it has rested in this spin.
void rest_until_change(const Watch& watch, U32 naps);

/// Looks at the end of one thread's trace as that grows.
class SpinFinder {
public:
    /// Returns the rounds if the thread spins. `says_it_waits` if it has just paused or yielded, and otherwise it must
    /// be between two blocks of generated code.
    std::optional<Rounds> look(std::span<const Entry> trace, const arch::Registers& registers, bool says_it_waits);
    /// Whether it has seen equal rounds, and must look again at the end of the next.
    [[nodiscard]] bool is_unsure() const { return trial_.has_value(); }
    /// Call this when the trace is taken away, or the thread does what the trace does not show.
    void forget() {
        if (std::exchange(trial_, std::nullopt)) tried_ = 0;
    }

private:
    struct Trial {
        Rounds rounds;
        std::size_t end;  ///< of the next round
        U64 state;
    };
    std::optional<Trial> trial_;
    /// The sum of the entries of the last round that it saw, and how often it has seen that again.
    U64 tried_ = 0;
    U32 passes_ = 0;
};

}  // namespace countersign::sim
