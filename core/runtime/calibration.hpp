#pragma once

#include "counter_source.hpp"

#include <functional>
#include <vector>

namespace countersign {

/// A start and a stop; with another pair between them; with another stop after them.
enum class CallPattern : std::uint8_t { pair, nested_pairs, second_stop };

/// Calls `countersign_do` with the actions `start` and `stop`, as a program does and in the simulator's sight.
void call_in_pattern(CallPattern pattern, int start, int stop, const void* subject);

/// What `trial` typically counts, per counter. A trial makes its calls once and writes what that counted.
[[nodiscard]] std::vector<double> typical_cost(const CounterSource& source,
                                               const std::function<void(std::span<Tally>)>& trial);

}  // namespace countersign
