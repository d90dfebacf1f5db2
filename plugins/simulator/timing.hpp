#pragma once

#include <countersign/plan.hpp>
#include "model/timing/parameters.hpp"

namespace countersign::sim {

/// Runs are compared on time only if this is the same in both, so raise it whenever the predictions change.
inline constexpr const char* timing_model_version = "3";

/// Throws Error if one of the plan's is missing or out of range.
TimingParameters timing_parameters(const Plan& plan);

}  // namespace countersign::sim
