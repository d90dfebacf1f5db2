#pragma once

#include <countersign/run.hpp>
#include "symbols/dwarf/symbolizer.hpp"

namespace countersign {

/// The user's source files that have been written since the file that ran was.
[[nodiscard]] std::vector<std::string> changed_sources(const Profile& profile, const std::vector<ModuleNames>& modules);

/// Saves the lines around the heaviest sites in `run`. Files that have changed or cannot be read are left out.
void add_excerpts(Run& run);

}  // namespace countersign
