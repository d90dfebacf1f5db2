#pragma once

#include "model/trace.hpp"

#include <optional>

namespace countersign::sim {

/// The same entries over and over, up to the end of a trace.
struct Rounds {
    static constexpr std::size_t longest = 256;
    /// A shorter run may be an inner loop of a round.
    static constexpr std::size_t least_run = 64;

    std::size_t length;  ///< of one

    /// Whether the last `count` entries each equal the one a round before.
    [[nodiscard]] bool repeat_for(std::span<const Entry> trace, std::size_t count) const {
        return count + length <= trace.size() && repeated(trace, count) == count;
    }
    /// Where they begin.
    [[nodiscard]] std::size_t start_in(std::span<const Entry> trace) const {
        return trace.size() - length - repeated(trace, trace.size() - length);
    }

private:
    [[nodiscard]] std::size_t repeated(std::span<const Entry> trace, std::size_t most) const {
        std::size_t count = 0;
        for (const Entry* step = &trace.back(); count < most && *step == *(step - length); --step) ++count;
        return count;
    }
};

/// The shortest in which the trace ends.
inline std::optional<Rounds> rounds_at_end_of(std::span<const Entry> trace) {
    for (Rounds rounds{1}; rounds.length <= std::min(Rounds::longest, trace.size() / 2); ++rounds.length)
        if (rounds.repeat_for(trace, std::max(rounds.length, Rounds::least_run))) return rounds;
    return std::nullopt;
}

}  // namespace countersign::sim
