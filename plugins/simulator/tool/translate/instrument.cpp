#include "instrument.hpp"

#include "simplifier.hpp"
#include "tool/attribute/allocations.hpp"
#include "tool/process/process.hpp"

namespace countersign::sim {
namespace {

bool is_loop(const IRSB& block, Addr start) {
    const auto is_start = [&](const IRConst* target) { return target->Ico.U64 == start; };
    const IRStmt* const last = block.stmts_used != 0 ? statements_of(block).back() : nullptr;
    return (block.next->tag == Iex_Const && is_start(block.next->Iex.Const.con)) ||
           (last != nullptr && last->tag == Ist_Exit && is_start(last->Ist.Exit.dst));
}

}  // namespace

bool begins_block(Addr target) { return allocator_at(target) != 0; }

IRSB* instrument(IRSB* block, const VexOptimiser& vex) {
    if (exchange().use_vex_optimiser) {
        IrWriter unchanged{*block};
        return write_trace(vex.run(mark_accesses(*block, unchanged, handles_faults())), vex.start);
    }
    Simplifier simplifier{*block, vex.specialiser};
    const bool loops = is_loop(*block, vex.start);
    IRSB* const marked = mark_accesses(*block, simplifier, handles_faults());
    // VEX's optimiser is worth its time where it can unroll a loop, or merge changes of the rounding mode.
    if (loops || simplifier.has_floating_point()) return write_trace(vex.run(marked), vex.start);
    return write_trace(remove_dead_code(marked, vex.updates != VexRegUpdSpAtMemAccess), vex.start);
}

}  // namespace countersign::sim
