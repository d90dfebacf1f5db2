#pragma once

#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <string>

namespace countersign::report {

inline constexpr std::array level_titles{"L1", "L2", "the last level"};

/// "640 B", "1.5 MiB" or "781 KiB".
[[nodiscard]] inline std::string format_bytes(double bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
    std::size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1024;
    return fmt::format("{:.{}g} {}", bytes, bytes < 99.5 ? 2 : 3, units[unit]);
}

/// How far apart the usual allocators put blocks of one size: a word for themselves, and aligned to two.
[[nodiscard]] constexpr std::uint64_t heap_pitch_bytes(std::uint64_t block_bytes) {
    return (block_bytes + 8 + 15) / 16 * 16;
}

}  // namespace countersign::report
