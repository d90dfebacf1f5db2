#pragma once

#include "support/shell.hpp"
#include "support/text.hpp"

#include <filesystem>

namespace countersign::testing {

inline constexpr const char* no_perfmon =
    "Intel's files are absent; set COUNTERSIGN_PERFMON to a copy of github.com/intel/perfmon";

/// A copy of Intel's perfmon repository; empty unless one was named.
inline std::string perfmon_folder() { return environment_variable("COUNTERSIGN_PERFMON"); }

}  // namespace countersign::testing
