#pragma once

#include <countersign/run.hpp>

#include <limits>
#include <string>
#include <vector>

namespace countersign {

/// The sites in the user's own code, heaviest first by `event`, and at most `most`. What a library counted is added to
/// the innermost of them that led there. For a run without call paths, these are its own sites.
[[nodiscard]] COUNTERSIGN_API std::vector<Site> own_sites(const Run& run, const std::string& event,
                                                          std::size_t most = std::numeric_limits<std::size_t>::max());

/// What each function counted of `event`, with all that it called. A recursive one counts once. Empty for a run without
/// call paths.
[[nodiscard]] COUNTERSIGN_API std::map<std::string, double> inclusive_counts(const Run& run, const std::string& event);

/// A part of a program. With both, it is what they have in common.
struct Part {
    std::optional<std::string> region;
    /// With or without its namespace, template arguments and parameters.
    std::optional<std::string> function;

    [[nodiscard]] bool is_whole() const { return !region && !function; }
};

/// Leaves in `run` only what happened in that part, in its totals too. Throws Error, and changes nothing, if the run
/// has no such part.
COUNTERSIGN_API void keep_part(Run& run, const Part& part);

}  // namespace countersign
