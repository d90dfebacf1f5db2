#pragma once

#include "model/trace.hpp"
#include "tool/valgrind/public_api.hpp"

#include <cstddef>

namespace countersign::sim {

/// A thread's registers, followed by the shadow area that Valgrind leaves to the tool. Generated code reaches all of
/// it through one host register.
struct Guest {
    VexGuestAMD64State registers;
    Entry* cursor;   ///< where the next trace entry goes
    U64 calls;       ///< address of the thread's ring of recent calls
    U64 call_top;    ///< byte offset of its latest frame, before wrapping
    U64 awaited_sp;  ///< the stack pointer that the running allocator will return with, or 0
};

}  // namespace countersign::sim
