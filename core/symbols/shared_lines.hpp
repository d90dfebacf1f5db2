#pragma once

#include <countersign/plan.hpp>
#include <countersign/site.hpp>

namespace countersign {

/// The heaviest of the lines that `profile` saw threads share. `frames` has the line of each of its uses,
/// and `objects` a name for each of its objects.
[[nodiscard]] std::vector<SharedLine> shared_lines_of(const Profile& profile, const Plan& plan,
                                                      const std::vector<const CallFrame*>& frames,
                                                      const std::vector<ObjectName>& objects);

}  // namespace countersign
