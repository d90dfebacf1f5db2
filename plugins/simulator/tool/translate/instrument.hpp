#pragma once

// Makes each block of the program append its accesses to the trace, in three steps (instrument.cpp). First every access
// gets a mark, which survives even if a load whose value is unused is deleted. Then the block is optimised: by our
// Simplifier and `remove_dead_code`, which are quick, or by VEX. Last, with loops unrolled, the marks become stores.

#include "ir.hpp"

namespace countersign::sim {

/// Passes `block` through `out`. A mark is a big-endian store, which the program never has, of the entry's constant
/// part to the access's address. With `keep_loads`, an unused load still runs, so that it can fault.
IRSB* mark_accesses(const IRSB& block, IrWriter& out, bool keep_loads);
/// Deletes unused values, and writes to registers that are written again unseen. For a flat block without GetI and
/// PutI.
IRSB* remove_dead_code(IRSB* block, bool exact_at_accesses);
IRSB* write_trace(IRSB* block, Addr start);

/// Instructions in this range are left out of blocks translated from now on.
void ignore_code(Addr start, SizeT length);

}  // namespace countersign::sim
