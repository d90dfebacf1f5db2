#pragma once

#include "views.hpp"

namespace countersign::report {

/// A function's sites. Adding up all counts is left to the few functions that are shown.
struct FunctionView {
    std::string_view name;
    std::vector<const Site*> sites;
    /// Of the ranking event: in those sites, and with all that the function called, if the run has call paths.
    double share = 0;
    std::optional<double> inclusive_share;
    bool is_library = false;

    [[nodiscard]] Counts counts() const;
};

/// Heaviest first, by inclusive share where there is one.
[[nodiscard]] std::vector<FunctionView> functions_of(const Run& run, const Columns& columns);

/// The table of functions, and one's row in it.
[[nodiscard]] Table functions_table(const Run& run, const Columns& columns);
[[nodiscard]] std::vector<Cell> cells_of(const FunctionView& function, const Columns& columns);

}  // namespace countersign::report
