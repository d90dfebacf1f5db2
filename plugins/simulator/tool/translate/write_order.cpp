#include "instrument.hpp"

#include <algorithm>

namespace countersign::sim {
namespace {

/// Whether a write to a register must stay before this later statement of its instruction.
bool must_precede(const IRStmt& write, const IRStmt& later, const IRTypeEnv& types) {
    const Int start = write.Ist.Put.offset;
    const auto overlaps = [&](Int offset, IRType type) {
        return offset < start + sizeofIRType(type_in(types, write.Ist.Put.data)) && start < offset + sizeofIRType(type);
    };
    if (later.tag == Ist_Put) return overlaps(later.Ist.Put.offset, type_in(types, later.Ist.Put.data));
    if (later.tag != Ist_WrTmp) return later.tag == Ist_Exit || later.tag == Ist_Dirty;
    const IRExpr& value = *later.Ist.WrTmp.data;
    return value.tag == Iex_Get && overlaps(value.Iex.Get.offset, value.Iex.Get.ty);
}

bool writes_sp(const IRStmt& statement) {
    return statement.tag == Ist_Put && statement.Ist.Put.offset == arch::sp_offset;
}

}  // namespace

void write_registers_last(IRSB& block) {
    // Of the instruction at hand, from its end back to here.
    IRStmt** past_accesses = nullptr;
    int accesses = 0;
    bool restores_sp = false;
    for (IRStmt** at = block.stmts + block.stmts_used; at-- != block.stmts;) {
        const IRStmt& statement = **at;
        accesses += is_access(statement) ? 1 : 0;
        // VEX tests a register's bit in a copy that it keeps far below the stack pointer, which it lowers meanwhile.
        // Otherwise Valgrind would not grow the stack for it.
        const bool makes_room = writes_sp(statement) && restores_sp && accesses > 1;
        if (statement.tag == Ist_IMark) {
            past_accesses = nullptr;
            accesses = 0;
            restores_sp = false;
        } else if (past_accesses == nullptr) {
            restores_sp |= writes_sp(statement);
            if (is_access(statement)) past_accesses = at + 1;
        } else if (statement.tag == Ist_Put && !makes_room &&
                   std::none_of(at + 1, past_accesses,
                                [&](const IRStmt* later) { return must_precede(statement, *later, *block.tyenv); })) {
            std::rotate(at, at + 1, past_accesses--);
        }
    }
}

}  // namespace countersign::sim
