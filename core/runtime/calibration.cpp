#include "calibration.hpp"

#include <countersign/countersign.h>
#include "entry.hpp"
#include "support/statistics.hpp"
#include "unseen.hpp"

#include <utility>

namespace countersign {
namespace {

// Aligned, so that they disturb as few simulated cache lines as they can.
[[gnu::noinline, gnu::aligned(64)]] void empty_pair(int start, int stop, const void* subject) {
    COUNTERSIGN_CALL(start, subject);
    COUNTERSIGN_CALL(stop, subject);
}

[[gnu::noinline, gnu::aligned(64)]] void nested_pairs(int start, int stop, const void* subject) {
    COUNTERSIGN_CALL(start, subject);
    COUNTERSIGN_CALL(start, subject);
    COUNTERSIGN_CALL(stop, subject);
    COUNTERSIGN_CALL(stop, subject);
}

[[gnu::noinline, gnu::aligned(64)]] void two_stops(int start, int stop, const void* subject) {
    COUNTERSIGN_CALL(start, subject);
    COUNTERSIGN_CALL(stop, subject);
    COUNTERSIGN_CALL(stop, subject);
}

}  // namespace

void call_in_pattern(CallPattern pattern, int start, int stop, const void* subject) {
    const auto calls = pattern == CallPattern::pair           ? empty_pair
                       : pattern == CallPattern::nested_pairs ? nested_pairs
                                                              : two_stops;
    const bool was_busy = std::exchange(thread_is_busy, false);
    {
        const simulation::Resumed seen;
        calls(start, stop, subject);
    }
    thread_is_busy = was_busy;
}

std::vector<double> typical_cost(const CounterSource& source, const std::function<void(std::span<Tally>)>& trial) {
    // A model repeats itself once its caches are warm. Other threads only ever add to a process's counts.
    const int trials = source.simulates() ? 2 : 11;
    const bool take_least = source.simulates() || source.coverage() == Coverage::process;

    std::vector<Tally> counted(source.plan().counters.size());
    std::vector<std::vector<double>> samples(counted.size());
    for (int i = 0; i < trials; ++i) {
        trial(counted);
        for (std::size_t counter = 0; counter < counted.size(); ++counter)
            if (counted[counter].running_ns == counted[counter].enabled_ns)
                samples[counter].push_back(static_cast<double>(counted[counter].count));
    }
    std::vector<double> costs;
    costs.reserve(samples.size());
    for (const std::vector<double>& values : samples) {
        // A multiplexed counter may have been off the PMU throughout; nothing is subtracted from it then.
        if (values.empty())
            costs.push_back(0);
        else
            costs.push_back(take_least ? std::ranges::min(values) : median(values));
    }
    return costs;
}

}  // namespace countersign
