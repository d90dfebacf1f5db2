#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

// A counter's register wraps around, and the CPU then sets a flag. LIKWID looks at the flag only if the register is
// lower than at its last read, so it misses a full turn; and without the flag it subtracts into a huge number.

namespace countersign::likwid {

/// What a counter's overflow flag said about the time between two reads.
enum class Overflow : std::uint8_t {
    /// The flag cannot be read.
    unknown,
    none,
    seen_by_likwid,
    missed_by_likwid
};

/// Whether a register with `range` values could go all the way round in that time, at some 25 events a cycle.
[[nodiscard]] constexpr bool can_turn_fully(std::uint64_t range, std::chrono::nanoseconds elapsed) {
    constexpr std::uint64_t most_events_per_ns = 128;
    return static_cast<std::uint64_t>(elapsed.count()) >= range / most_events_per_ns;
}

/// What a counter gained between two reads, given what LIKWID reports; nothing if that cannot be known.
[[nodiscard]] constexpr std::optional<std::uint64_t> true_increase(double reported, Overflow overflow,
                                                                   std::uint64_t range,
                                                                   std::chrono::nanoseconds elapsed) {
    if (reported > static_cast<double>(range)) return std::nullopt;
    const auto increase = static_cast<std::uint64_t>(reported);
    if (overflow == Overflow::none) return increase;
    const bool was_long = can_turn_fully(range, elapsed);
    // On a CPU without flags LIKWID takes any fall for a wrap, even if someone cleared the register.
    if (overflow == Overflow::unknown) return was_long || increase < range / 2 ? std::optional{increase} : std::nullopt;
    // A flag cannot tell one wrap from two.
    if (was_long) return std::nullopt;
    // LIKWID counts the way to the register's highest value, and leaves out the step from there to 0.
    return increase + (overflow == Overflow::seen_by_likwid ? 1 : range);
}

}  // namespace countersign::likwid
