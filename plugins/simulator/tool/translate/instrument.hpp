#pragma once

// A block is instrumented on both sides of the optimiser. Before it, every access gets a mark, which survives even if
// a load whose value is unused is deleted. After it, when loops are unrolled, the marks become stores to the trace.

#include "simplifier.hpp"

namespace countersign::sim {

/// Passes `block` through `out`. A mark is a big-endian store, which x86 code never has, of the entry's constant part
/// to the access's address. With `keep_loads`, an unused load still runs, so that it can fault.
IRSB* mark_accesses(const IRSB& block, Simplifier& out, bool keep_loads);
/// Deletes unused values, and writes to registers that are written again unseen. For a flat block without x87 code.
IRSB* remove_dead_code(IRSB* block, bool exact_at_accesses);
IRSB* write_trace(IRSB* block, Addr start);

/// Instructions in this range are left out of blocks translated from now on.
void ignore_code(Addr start, SizeT length);

}  // namespace countersign::sim
