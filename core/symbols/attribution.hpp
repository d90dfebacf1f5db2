#pragma once

#include <countersign/run.hpp>

// From addresses to names. A backend counts by file and offset. Once the program has ended, dwarf/ reads each file's
// symbols and line tables, in a library that is loaded only then, and the counts are added up by call path.

namespace countersign {

/// Names the addresses in `profile` from the files that it lists, and sets the paths, sites and objects of `run`.
void add_profile(Run& run, const Plan& plan, const Profile& profile);

}  // namespace countersign
