#pragma once

#include <countersign/run.hpp>

namespace countersign {

/// Nothing if `run` lacks that finding, or is less sure of it than `least`.
[[nodiscard]] COUNTERSIGN_API std::optional<double> found_value(const Run& run, const std::string& name,
                                                                Confidence least);

}  // namespace countersign
