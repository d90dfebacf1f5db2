#pragma once

#include "symbols/dwarf/symbolizer.hpp"

namespace countersign {

/// A name for each of the profile's objects, which several may share. `weights` has one for each that has
/// counts.
///
/// Heap blocks are named by the user's innermost line that allocated them. A function that takes a size and returns
/// `void*` is passed over. Any other may be a wrapper too, so blocks that reach one line from several callers are
/// split by caller. Those of one line that differ in type are split by that.
[[nodiscard]] std::vector<ObjectName> name_objects(const Profile& profile, const std::vector<ModuleNames>& modules,
                                                   const ObjectTypes& types,
                                                   const std::vector<std::optional<double>>& weights);

}  // namespace countersign
