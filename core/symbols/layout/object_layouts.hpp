#pragma once

// A backend knows blocks by the calls that allocated them, and accesses by their offsets. Naming joins those into
// objects, and the debug information gives their types. Here the two meet.

#include <countersign/run.hpp>
#include "symbols/dwarf/element_type.hpp"

namespace countersign {

/// Gives the run its miss curve, and its objects their layouts. `names` and `types` are by object of the profile.
void add_layouts(Run& run, const Profile& profile, const std::vector<ObjectName>& names, const ObjectTypes& types);

}  // namespace countersign
