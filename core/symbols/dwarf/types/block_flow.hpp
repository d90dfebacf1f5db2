#pragma once

#include "evidence.hpp"
#include "module_code.hpp"

namespace countersign {

/// Follows the pointer that the call at `address` returns through the rest of its function: through registers and the
/// frame, along every branch. There is no evidence if the code cannot be read.
[[nodiscard]] Evidence follow_block(std::uint64_t address, ModuleCode& module);

}  // namespace countersign
