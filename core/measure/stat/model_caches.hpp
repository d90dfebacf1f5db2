#pragma once

#include <countersign/stat.hpp>

namespace countersign {

/// Sets the caches that a simulating backend models in `run.machine`, with the caveats that they bring.
void choose_model_caches(Run& run, const StatRequest& request, const Schedule& schedule);

}  // namespace countersign
