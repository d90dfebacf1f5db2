#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace countersign {

/// Names the addresses that are the keys of `names` from a JIT's perf map, whose lines are "START SIZE name" in
/// hexadecimal. One that it gives two names, as when code has been replaced, keeps none.
void answer_from_perf_map(const std::string& path, std::map<std::uint64_t, std::string>& names);

}  // namespace countersign
