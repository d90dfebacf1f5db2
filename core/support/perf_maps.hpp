#pragma once

#include <countersign/profile.hpp>

#include <filesystem>

namespace countersign {

/// The module of the code that a process generated, with the map in which JITs name it for perf. One from before
/// `start` is that of an earlier process with the same id.
[[nodiscard]] inline ProfiledModule generated_code_of(std::uint64_t process, std::filesystem::file_time_type start) {
    // A file's time is that of the kernel's last tick.
    constexpr std::chrono::milliseconds longest_tick{10};
    const std::string map = "/tmp/perf-" + std::to_string(process) + ".map";
    std::error_code missing;
    const bool is_current = std::filesystem::is_regular_file(map, missing) &&
                            std::filesystem::last_write_time(map, missing) >= start - longest_tick;
    return {module_name::generated_code, is_current ? map : ""};
}

}  // namespace countersign
