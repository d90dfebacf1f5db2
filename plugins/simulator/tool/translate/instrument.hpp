#pragma once

// Makes each block of the program append its accesses to the trace, in three steps (instrument.cpp). First every access
// gets a mark. Then the block is optimised: by our Simplifier and `remove_dead_code`, which are quick, and if it is a
// loop by VEX. Last, with loops unrolled, the timing model is told what depends on what, and the marks become stores.
//
// Before all that, an instruction that VEX would not run exactly becomes a call that runs it on the real CPU
// (real_cpu.cpp).
//
// Once the program has a handler for faults, each instruction that may fault finds every register up to date, changes
// none before its last access, and notes how far the trace has got (`checkpoint` in recorder.hpp).

#include "ir.hpp"

namespace countersign::sim {

/// Passes `block` through `out`. A mark is a big-endian store, which the program never has, of the entry's constant
/// part to the access's address. Each IMark is left with its Branch as its `delta`, and no length if it is not
/// counted.
IRSB* mark_accesses(const IRSB& block, IrWriter& out);
/// The constant of a mark that makes no entry. It stands on both sides of what may fault without an access.
inline constexpr Entry fault_mark = ~Entry{0};
inline bool is_fault_mark(const IRStmt& mark) { return mark.Ist.Store.data->Iex.Const.con->Ico.U64 == fault_mark; }
/// A value that must be computed even if it is unused, since that may fault or raise a flag, is written from here on.
/// `remove_dead_code` deletes the write if the value has another use.
inline constexpr std::size_t kept_values_offset = sizeof(Guest);

// These are for a flat block without GetI and PutI.
/// Moves each instruction's writes to registers past its accesses, so that it can be run again after a fault.
void write_registers_last(IRSB& block);
/// Deletes unused values, and writes to registers that are written again unseen.
IRSB* remove_dead_code(IRSB* block, bool exact_at_accesses);
/// Adds the block to `timed_blocks`.
void describe_dependences(const IRSB& block);
/// What computes an operation; `none` if the CPU needs no time for it.
Unit unit_of(const IRExpr& expression, const IRTypeEnv& types);
IRSB* write_trace(IRSB* block, Addr start);

/// Instructions in this range are left out of blocks translated from now on.
void ignore_code(Addr start, SizeT length);

}  // namespace countersign::sim
