#pragma once

// The moves of the stack pointer that no call or return in the trace shows (model/paths/call_stacks.hpp).

#include "model/storage.hpp"

namespace countersign::sim {

/// For generated code, at the end of a block.
void on_stack_jump(U64 unused);

}  // namespace countersign::sim
