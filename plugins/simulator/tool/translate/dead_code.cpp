#include "instrument.hpp"

#include <algorithm>

namespace countersign::sim {
namespace {

/// The bytes of a thread's registers that will be written again before anything can read them.
class OverwrittenBytes {
public:
    /// Returns whether they all were already.
    bool add(std::size_t offset, U32 bytes) {
        if (offset >= sizeof(Guest)) return false;
        U64& word = words_[offset / 64];
        const U64 mask = mask_of(offset, bytes);
        const bool within_word = offset % 64 + bytes <= 64;
        const bool known = (word & mask) == mask && (within_word || add(offset / 64 * 64 + 64, rest(offset, bytes)));
        word |= mask;
        return known;
    }
    void remove(std::size_t offset, U32 bytes) {
        if (offset >= sizeof(Guest)) return;
        words_[offset / 64] &= ~mask_of(offset, bytes);
        if (offset % 64 + bytes > 64) remove(offset / 64 * 64 + 64, rest(offset, bytes));
    }
    void clear() { words_ = {}; }

private:
    static U64 mask_of(std::size_t offset, U32 bytes) { return ((U64{1} << bytes) - 1) << offset % 64; }
    static U32 rest(std::size_t offset, U32 bytes) { return static_cast<U32>(offset % 64 + bytes - 64); }

    std::array<U64, sizeof(Guest) / 64 + 1> words_{};
};

/// Is shown a block's statements from the last to the first.
class Liveness {
public:
    Liveness(IRSB& block, bool exact_at_accesses)
        : types_{*block.tyenv}, exact_at_accesses_{exact_at_accesses}, used_{allocate<bool>(types_.types_used)} {
        std::fill_n(used_, types_.types_used, false);
        use(block.next);
        overwritten_.add(static_cast<std::size_t>(block.offsIP), sizeof(U64));
    }

    bool is_needed(IRStmt& statement) {
        const auto& is = statement.Ist;
        switch (statement.tag) {
            case Ist_IMark:
                return true;
            case Ist_WrTmp:
                if (used_[is.WrTmp.tmp]) use_result_of(*is.WrTmp.data);
                return used_[is.WrTmp.tmp];
            case Ist_Put:
                if (overwritten_.add(static_cast<std::size_t>(is.Put.offset), bytes_in(type_in(types_, is.Put.data))))
                    return false;
                use(is.Put.data);
                return true;
            case Ist_Store:
                if (is.Store.end == Iend_LE) access_memory();
                break;
            default:
                overwritten_.clear();
        }
        for_each_operand(statement, [&](const IRExpr* atom) { use(atom); });
        return true;
    }

private:
    void use(const IRExpr* atom) {
        if (atom->tag == Iex_RdTmp) used_[atom->Iex.RdTmp.tmp] = true;
    }

    void use_result_of(IRExpr& expression) {
        if (expression.tag == Iex_Load) access_memory();
        if (expression.tag == Iex_Get)
            overwritten_.remove(static_cast<std::size_t>(expression.Iex.Get.offset), bytes_in(expression.Iex.Get.ty));
        for_each_operand(expression, [&](const IRExpr* atom) { use(atom); });
    }

    /// It may fault, and Valgrind grows the stack only up to the stack pointer.
    void access_memory() {
        if (exact_at_accesses_) return overwritten_.clear();
        overwritten_.remove(arch::sp_offset, sizeof(U64));
    }

    const IRTypeEnv& types_;
    bool exact_at_accesses_;
    bool* used_;
    OverwrittenBytes overwritten_;
};

}  // namespace

IRSB* remove_dead_code(IRSB* block, bool exact_at_accesses) {
    Liveness liveness{*block, exact_at_accesses};
    IRStmt** const end = block->stmts + block->stmts_used;
    IRStmt** kept = end;
    for (IRStmt** statement = end; statement-- != block->stmts;)
        if (liveness.is_needed(**statement)) *--kept = *statement;
    block->stmts = kept;
    block->stmts_size = block->stmts_used = static_cast<Int>(end - kept);
    return block;
}

}  // namespace countersign::sim
