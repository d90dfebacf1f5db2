#pragma once

// Arithmetic on layouts, for the runs that are made from other runs.

#include <countersign/site.hpp>

namespace countersign {

/// As if one process had run after the other. The sum is empty if either is.
COUNTERSIGN_API void add_curve(MissCurve& sum, const MissCurve& more);
/// Adds the same object of another process.
COUNTERSIGN_API void add_layout(ObjectLayout& sum, const ObjectLayout& more);

}  // namespace countersign
