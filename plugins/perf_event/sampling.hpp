#pragma once

#include <countersign/backend.hpp>

namespace countersign::perf {

/// Counts a command and takes a sample each time a counter overflows.
std::unique_ptr<Counting> make_sampling(const Plan& plan);

}  // namespace countersign::perf
