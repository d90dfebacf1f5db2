#pragma once

#include "system.hpp"

namespace countersign::sim {

/// Identifies the file that is mapped, and copies it to the run's folder if it may be gone or out of sight when its
/// names are read. All zeros if `path` no longer leads to it.
FileIdentity keep_file(const char* path, const NSegment& mapping);

}  // namespace countersign::sim
