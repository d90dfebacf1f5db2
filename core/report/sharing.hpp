#pragma once

#include "views.hpp"

namespace countersign::report {

/// A line that threads share, in words.
struct SharedLineView {
    /// Of the run's `exposed_cycles`, or without those of its sharing misses.
    double share = 0;
    std::string kind;
    std::string data;
    /// Who does what to which bytes, and where.
    std::vector<std::string> uses;
    std::string advice;
    const SharedLine* line = nullptr;
    /// Then the run's advice has this one, with its gain.
    bool is_timed = false;
};

/// Heaviest first.
[[nodiscard]] std::vector<SharedLineView> shared_line_views(const Run& run);

}  // namespace countersign::report
