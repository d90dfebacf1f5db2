#pragma once

#include "common/samples.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace countersign::experiments {

struct ClockStep {
    double ticks = 1;
    bool regular = false;
};

/// The step in which a clock advances, from readings of many different short intervals. A step that is no whole
/// number of ticks shows as clusters of neighbouring values.
[[nodiscard]] inline ClockStep clock_step(std::vector<double> intervals) {
    std::ranges::sort(intervals);
    intervals.resize(intervals.size() * 3 / 4);  // the long tail is too sparse to show a pattern
    std::vector<double> gaps;
    double cluster_start = intervals.front();
    for (std::size_t index = 1; index < intervals.size(); ++index) {
        if (intervals[index] - intervals[index - 1] <= 1) {
            if (intervals[index] - cluster_start > 8) return {.ticks = 1, .regular = true};
            continue;
        }
        gaps.push_back(intervals[index] - cluster_start);
        cluster_start = intervals[index];
    }
    if (gaps.empty()) return {};
    const double step = quantile(gaps, 0.5);
    const auto near_step = std::ranges::count_if(gaps, [&](double gap) { return std::abs(gap - step) <= 1; });
    return {.ticks = step, .regular = gaps.size() >= 4 && 5 * near_step >= 4 * std::ssize(gaps)};
}

/// The mean without the slowest tenth. Unlike a median, it resolves less than the clock's step.
[[nodiscard]] inline double trimmed_mean(std::vector<double> samples) {
    std::ranges::sort(samples);
    samples.resize(samples.size() - (samples.size() / 10));
    return std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size());
}

/// How often the best threshold tells a sample of `faster` from one of `slower`: 0.5 is chance.
[[nodiscard]] inline double best_accuracy(std::vector<double> faster, std::vector<double> slower) {
    std::ranges::sort(faster);
    std::ranges::sort(slower);
    const auto share_up_to = [](const std::vector<double>& sorted, double threshold) {
        return static_cast<double>(std::ranges::upper_bound(sorted, threshold) - sorted.begin()) /
               static_cast<double>(sorted.size());
    };
    double best = 0.5;
    for (const double threshold : faster)
        best = std::max(best, (share_up_to(faster, threshold) + 1 - share_up_to(slower, threshold)) / 2);
    return best;
}

}  // namespace countersign::experiments
