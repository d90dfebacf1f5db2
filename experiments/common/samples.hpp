#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <vector>

namespace countersign::experiments {

/// The sample that `share` of the others lie below. `samples` must not be empty.
[[nodiscard]] inline double quantile(std::vector<double> samples, double share) {
    const auto rank = static_cast<std::ptrdiff_t>(share * static_cast<double>(samples.size() - 1));
    std::ranges::nth_element(samples, samples.begin() + rank);
    return *(samples.begin() + rank);
}

/// Interference only ever adds time, so the fastest of several timings is the best estimate.
template <typename Timing>
[[nodiscard]] double fastest_of(int samples, Timing timing) {
    double fastest = std::numeric_limits<double>::infinity();
    for (int sample = 0; sample < samples; ++sample) fastest = std::min(fastest, timing());
    return fastest;
}

}  // namespace countersign::experiments
