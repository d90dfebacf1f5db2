#pragma once

#include <cctype>
#include <filesystem>
#include <fstream>
#include <string>

namespace countersign {

/// Whether any process has an entry that `matches` in its `list`: "cmdline" or "environ". It reads all of /proc.
template <class Predicate>
[[nodiscard]] bool any_process_has(const char* list, Predicate matches) {
    std::error_code ignored;
    for (std::filesystem::directory_iterator process{"/proc", ignored}, end; process != end;
         process.increment(ignored)) {
        if (std::isdigit(process->path().filename().string().front()) == 0) continue;
        std::ifstream entries{process->path() / list};
        for (std::string entry; std::getline(entries, entry, '\0');)
            if (matches(entry)) return true;
    }
    return false;
}

}  // namespace countersign
