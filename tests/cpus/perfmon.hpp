#pragma once

#include "support/shell.hpp"
#include "support/text.hpp"

#include <filesystem>

namespace countersign::testing {

inline constexpr const char* no_perfmon =
    "Intel's files are absent; set COUNTERSIGN_PERFMON to a copy of github.com/intel/perfmon";

/// A copy of Intel's perfmon repository; empty if there is none.
inline std::string perfmon_folder() {
    for (const std::string& folder :
         {environment_variable("COUNTERSIGN_PERFMON"), source_path("../shared/data/perfmon")})
        if (!folder.empty() && std::filesystem::exists(folder + "/mapfile.csv")) return folder;
    return {};
}

}  // namespace countersign::testing
