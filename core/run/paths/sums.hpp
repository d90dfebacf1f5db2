#pragma once

#include <countersign/run.hpp>

namespace countersign {

inline constexpr std::uint32_t no_group = ~std::uint32_t{0};

[[nodiscard]] COUNTERSIGN_API std::vector<double> counts_by_row(const CallPaths& paths, const std::string& event);
/// Of every event, for each of so many groups. A row may be in `no_group`.
[[nodiscard]] COUNTERSIGN_API std::vector<Counts> counts_by_group(const CallPaths& paths,
                                                                  const std::vector<std::uint32_t>& group_by_row,
                                                                  std::size_t groups);

/// Sets the sites and objects of `run` from its call paths, heaviest first by `ranking`.
void add_up_paths(Run& run, const std::string& ranking);

}  // namespace countersign
