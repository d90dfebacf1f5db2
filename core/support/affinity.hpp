#pragma once

#include <countersign/export.h>

#include <sys/types.h>

#include <span>
#include <vector>

// Which CPUs a thread runs on. Thread 0 is the calling one.

namespace countersign {

/// In order; none on a machine with more than CPU_SETSIZE.
[[nodiscard]] COUNTERSIGN_API std::vector<int> allowed_cpus(pid_t thread = 0);
/// False, with `errno` set, if `thread` may run on none of `cpus`.
COUNTERSIGN_API bool confine_to(std::span<const int> cpus, pid_t thread = 0);

}  // namespace countersign
