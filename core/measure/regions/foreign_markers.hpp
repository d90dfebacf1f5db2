#pragma once

#include <countersign/backend.hpp>

namespace countersign {

/// Whether the command seems to run a program with markers, ours or others'.
[[nodiscard]] bool has_markers(const Launch& launch);
/// Arranges for a program's LIKWID or PAPI markers to become regions. Called before the backend sees `launch`.
void intercept_foreign_markers(Launch& launch);

}  // namespace countersign
