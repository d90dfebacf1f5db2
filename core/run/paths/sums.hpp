#pragma once

#include <countersign/run.hpp>

namespace countersign {

/// Sets the sites and objects of `run` from its call paths, heaviest first by `ranking`.
void add_up_paths(Run& run, const std::string& ranking);

}  // namespace countersign
