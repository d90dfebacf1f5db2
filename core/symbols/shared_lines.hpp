#pragma once

#include <countersign/plan.hpp>
#include "symbols/dwarf/symbolizer.hpp"

namespace countersign {

/// The heaviest of the lines that `profile` saw threads share. `object_names` has one for each of its objects.
[[nodiscard]] std::vector<SharedLine> shared_lines_of(const Profile& profile, const Plan& plan,
                                                      const std::vector<ModuleNames>& modules,
                                                      const std::vector<std::string>& object_names);

}  // namespace countersign
