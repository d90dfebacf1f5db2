#pragma once

#include "model/storage.hpp"

namespace countersign::sim {

/// What an allocator's entry point does with which of its arguments. They are numbered from 1, and 0 is none.
struct Allocator {
    U8 bytes = 0;
    U8 count = 0;           ///< of elements of that size
    U8 old_block = 0;       ///< which it frees
    U8 result_at = 0;       ///< where it stores the block, if it returns an error number
    U8 named_plus_one = 0;  ///< among those that the user named
};

/// Null if a function of this name, as its symbol spells it, is no allocator's.
const Allocator* allocator_named(const char* symbol);

}  // namespace countersign::sim
