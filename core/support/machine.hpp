#pragma once

#include <countersign/geometry.hpp>

#include <map>
#include <string>
#include <vector>

namespace countersign {

/// The caches of the machine's first CPU, as the system claims them. The first call of these three takes milliseconds.
[[nodiscard]] COUNTERSIGN_API Caches host_caches();
/// How many separate last-level caches the machine has; at least 1.
[[nodiscard]] COUNTERSIGN_API int host_last_level_count();
/// Each online CPU's socket.
[[nodiscard]] COUNTERSIGN_API std::map<int, int> host_sockets();
/// "0-3,8" as CPU numbers.
[[nodiscard]] COUNTERSIGN_API std::vector<int> parse_cpu_list(const std::string& text);
[[nodiscard]] COUNTERSIGN_API bool under_hypervisor();

}  // namespace countersign
