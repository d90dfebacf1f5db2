#pragma once

#include <countersign/export.h>
#include <countersign/site.hpp>

namespace countersign {

/// Where what is counted at the end of a path is shown. Each is that path or a shorter one.
struct PathEnds {
    /// At the function whose machine code ran.
    std::uint32_t symbol;
    /// At its site, which passes over a library's inlined code.
    std::uint32_t site;
    /// At the user's innermost line; if it has none, at the user's innermost function, or else at the site.
    std::uint32_t own;
};

/// By path.
[[nodiscard]] COUNTERSIGN_API std::vector<PathEnds> ends_of(const CallPaths& paths);

/// By path: what was counted of `event` at its end.
[[nodiscard]] COUNTERSIGN_API std::vector<double> counts_by_path(const CallPaths& paths, const std::string& event);
/// Adds to each path's count those of all longer ones.
COUNTERSIGN_API void add_callees(const CallPaths& paths, std::vector<double>& by_path);

/// The functions of some call paths.
struct COUNTERSIGN_API PathFunctions {
    explicit PathFunctions(const CallPaths& paths);

    std::vector<std::string_view> names;
    /// Indexes into those.
    std::vector<std::uint32_t> by_frame;
    /// By path: whether its last function is on it nowhere else.
    std::vector<bool> is_first_entry;
};

}  // namespace countersign
