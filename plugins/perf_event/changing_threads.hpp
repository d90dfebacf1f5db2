#pragma once

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

/// For counting a process whose threads come and go.
namespace countersign::perf {

/// Sorted; empty if there is no such process.
inline std::vector<pid_t> thread_ids_of(pid_t pid) {
    std::vector<pid_t> threads;
    std::error_code error;
    for (std::filesystem::directory_iterator task{"/proc/" + std::to_string(pid) + "/task", error};
         !error && task != std::filesystem::directory_iterator{}; task.increment(error))
        threads.push_back(std::stoi(task->path().filename()));
    std::ranges::sort(threads);
    return threads;
}

}  // namespace countersign::perf
