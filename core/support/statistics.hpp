#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace countersign {

/// `values` must not be empty.
[[nodiscard]] inline double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// Half the range of `values`, as a share of their median: the "±" of every report. 0 for fewer than two values.
[[nodiscard]] inline double spread(const std::vector<double>& values) {
    if (values.size() < 2) return 0;
    const auto [lowest, highest] = std::ranges::minmax(values);
    if (lowest == highest) return 0;
    const double middle = std::abs(median(values));
    return (highest - lowest) / 2 / (middle > 0 ? middle : highest - lowest);
}

}  // namespace countersign
