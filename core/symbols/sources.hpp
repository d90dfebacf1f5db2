#pragma once

#include <countersign/site.hpp>

namespace countersign {

/// The lines around the first of `sites`, which are heaviest first. Files that cannot be read are left out.
[[nodiscard]] std::vector<SourceExcerpt> read_excerpts(const std::vector<Site>& sites);

}  // namespace countersign
