#pragma once

#include <countersign/export.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace countersign {

/// Our environment with `changes` on top, as "NAME=VALUE" entries.
[[nodiscard]] COUNTERSIGN_API std::vector<std::string> environment_with(
    const std::map<std::string, std::string>& changes);
/// `words` as `exec` takes them, ending in a null.
[[nodiscard]] COUNTERSIGN_API std::vector<char*> pointers_to(const std::vector<std::string>& words);

/// Whether any process has an entry that `matches` in its `list`: "cmdline" or "environ". It reads all of /proc.
[[nodiscard]] COUNTERSIGN_API bool any_process_has(const char* list,
                                                   const std::function<bool(const std::string&)>& matches);

}  // namespace countersign
