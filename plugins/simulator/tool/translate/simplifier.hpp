#pragma once

#include "ir.hpp"

#include <array>

namespace countersign::sim {

/// VEX's function that replaces a call of one of its flag helpers by a few operations, if it can.
using Specialiser = IRExpr* (*)(const HChar*, IRExpr**, IRStmt**, Int);

/// Flattens a block, reuses registers' known values, folds constants and specialises helpers, all in one pass. VEX
/// takes a dozen passes for that, which is most of the time that a short program spends under Valgrind.
class Simplifier : public IrWriter {
public:
    /// `specialiser` may be null.
    Simplifier(const IRSB& source, Specialiser specialiser);

    /// Appends what a statement of the source comes to. The statement itself may be changed and reused.
    void take(IRStmt* statement);
    IRSB* finish();
    /// Whether the block computes with floating point, which VEX's own optimiser handles better.
    [[nodiscard]] bool has_floating_point() const { return has_floating_point_; }

    // As in IrWriter, but simplified. Operands are atoms of the new block.
    IRExpr* apply(IROp operation, IRExpr* left, IRExpr* right);
    IRExpr* plus(IRExpr* base, U64 offset) { return apply(Iop_Add64, base, constant(offset)); }
    IRExpr* get(std::size_t offset, IRType type = Ity_I64);
    void put(std::size_t offset, IRExpr* data);
    void call(void (*helper)(U64), U64 argument);

private:
    /// What a register holds, filed under the word in which it begins.
    struct Known {
        IRExpr* atom;
        U32 start;
        U32 end;
    };

    IRExpr* atom_for(IRExpr* expression);
    IRExpr* apply(IROp operation, IRExpr* operand);
    IRExpr* apply_to_integers(IROp operation, IRExpr* left, IRExpr* right);
    IRExpr* call_pure_helper(const IRExpr& call);
    void take_effectful(IRStmt& statement);
    IRExpr* define(IRExpr* expression, IRType type);
    IRExpr* define(IRExpr* expression) { return define(expression, typeOfIRExpr(block()->tyenv, expression)); }
    void rename_result(IRTemp& temporary);

    const IRSB& source_;
    Specialiser specialiser_;
    IRExpr** atoms_;  ///< by temporary of the source
    std::array<Known, sizeof(Guest) / sizeof(U64)> known_{};
    bool in_specialisation_ = false;  // whose temporaries are those of the new block
    bool has_floating_point_ = false;
};

/// Stands in for VEX's first, light optimisation of each piece of a block. It does only what VEX needs in order to
/// decide how to join the pieces, most of which it then throws away.
IRSB* prepare_for_joining(IRSB* piece);

}  // namespace countersign::sim
