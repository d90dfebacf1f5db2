#include "instrument.hpp"
#include "tool/attribute/allocations.hpp"
#include "tool/attribute/stack_moves.hpp"
#include "tool/pipeline/sites.hpp"

#include <cstdlib>

namespace countersign::sim {
namespace {

/// Turns marks into stores at fixed offsets from the cursor, which moves only where the block can be left.
class TraceWriter {
public:
    TraceWriter(const IRSB& block, Addr start)
        : out_{block},
          start_{start},
          l1i_{exchange().model.l1i},
          entry_per_instruction_{(exchange().attributed & (bit_of(instructions_counter) | bit_of(branches_counter))) !=
                                 0},
          definitions_{allocate<IRExpr*>(block.tyenv->types_used)} {
        std::fill_n(definitions_, block.tyenv->types_used, nullptr);
        out_.append(extent_);
        if (const U64 allocator = allocator_at(start)) out_.call(on_allocator_entry, allocator, nullptr);
    }

    void take(IRStmt* statement) {
        // An instruction for the real CPU may be one that this CPU lacks, so calls have one in any program.
        if (statement->tag == Ist_Dirty || (exact_ && is_access(*statement))) checkpoint();
        switch (statement->tag) {
            case Ist_NoOp:
                return;
            case Ist_IMark:
                return instruction(*statement);
            case Ist_Store:
                if (statement->Ist.Store.end != Iend_BE) break;
                // The load of a read-modify-write may have been optimised away, and its mark precedes the store.
                if (exact_) checkpoint();
                if (is_fault_mark(*statement)) return;
                return access(statement->Ist.Store.data->Iex.Const.con->Ico.U64, statement->Ist.Store.addr);
            case Ist_StoreG:
                if (statement->Ist.StoreG.details->end != Iend_BE) break;
                return guarded_access(*statement->Ist.StoreG.details);
            case Ist_WrTmp:
                definitions_[statement->Ist.WrTmp.tmp] = statement->Ist.WrTmp.data;
                break;
            case Ist_Put:
                if (statement->Ist.Put.offset == arch::sp_offset) last_sp_ = statement->Ist.Put.data;
                break;
            case Ist_Exit:
                if (statement->Ist.Exit.jk != Ijk_SigSEGV)
                    commit();
                else if (exact_)  // the check of a vector's alignment
                    commit_before_instruction();
                note_target(statement->Ist.Exit.dst->Ico.U64);
                break;
            default:
                break;
        }
        out_.append(statement);
    }

    IRSB* finish() {
        commit();
        IRSB* block = out_.block();
        if (block->next->tag == Iex_Const) note_target(block->next->Iex.Const.con->Ico.U64);
        if (is_recording() && block->jumpkind == Ijk_Ret) watch_allocator_return();
        if (is_recording() && leaves_frames_unseen(*block)) out_.call(on_stack_jump, 0, nullptr);
        // VEX lets a jump skip the target's event check if it leads past the block's last instruction mark. Those
        // checks empty the trace, so a run of such jumps must stay within one stretch of code.
        extent_->Ist.IMark.addr = leaves_stretch_ ? entry::address.max() : start_;
        return block;
    }

private:
    void watch_allocator_return() {
        IRExpr* sp = out_.get(arch::sp_offset);
        IRExpr* awaited = out_.get(offsetof(Guest, allocation.awaited_sp));
        out_.call(on_allocator_return, 0, out_.value(IRExpr_Binop(Iop_CmpEQ64, sp, awaited), Ity_I1));
    }

    /// As `longjmp`, a `catch` or a switch of coroutines does, and a return that is not counted.
    [[nodiscard]] bool leaves_frames_unseen(const IRSB& block) const {
        if (block.jumpkind == Ijk_Ret) return !is_counted_;
        if (block.jumpkind != Ijk_Boring || block.next->tag == Iex_Const || last_sp_ == nullptr) return false;
        const IRExpr* source = last_sp_;
        while (source != nullptr && (source->tag == Iex_RdTmp || source->tag == Iex_Binop))
            source = source->tag == Iex_RdTmp ? definitions_[source->Iex.RdTmp.tmp] : source->Iex.Binop.arg1;
        return source == nullptr || source->tag != Iex_Get ||
               (source->Iex.Get.offset != arch::sp_offset && source->Iex.Get.offset != arch::frame_pointer_offset);
    }

    void note_target(Addr target) { leaves_stretch_ |= target / unchecked_code_bytes > start_ / unchecked_code_bytes; }

    void instruction(const IRStmt& mark) {
        const Addr address = mark.Ist.IMark.addr;
        const unsigned length = mark.Ist.IMark.len;
        if (entry_per_instruction_) place_counts();
        address_ = address;
        has_checkpoint_ = false;
        current_ = {};
        is_counted_ = length != 0;
        if (!is_counted_) return;
        branch_ = static_cast<Branch>(mark.Ist.IMark.delta);
        // A call or a return is counted by its own access.
        current_ = {1, branch_ == Branch::any ? 1U : 0U};
        unplaced_.instructions += current_.instructions;
        unplaced_.branches += current_.branches;
        const unsigned shift = l1i_.line_shift();
        for (U64 line = address >> shift; line <= (address + length - 1) >> shift; ++line) fetch(line);
    }

    /// Fetching the line that its set saw last changes nothing, and needs no entry.
    void fetch(U64 line) {
        if (std::exchange(fetched_plus_one_[l1i_.set_of(line) % fetched_plus_one_.size()], line + 1) == line + 1)
            return;
        const bool is_first = std::exchange(idle_entry_, entry::fetch_of(line << l1i_.line_shift())) == 0;
        write(carrier(is_first ? entry::block_start(address_) : idle_entry_), with_code_sites_);
    }

    void guarded_access(const IRStoreG& mark) {
        IRExpr* step = out_.apply(Iop_Add64, mark.data, mark.addr);
        write(out_.value(IRExpr_ITE(mark.guard, step, IrWriter::constant(idle_entry_))), with_sites_);
    }

    void access(Entry tag, IRExpr* address) {
        const bool has_branch = branch_ == (writes(entry::kind_of(tag)) ? Branch::call : Branch::ret);
        if (has_branch) tag |= entry::branch.holding(branch_);
        if (address->tag == Iex_Const)
            return write(carrier(tag | entry::address_of(address->Iex.Const.con->Ico.U64), has_branch), with_sites_);
        // Folding a displacement into the tag leaves the program's own access free to use an addressing mode.
        U64 displacement = 0;
        const IRExpr* sum = definitions_[address->Iex.RdTmp.tmp];
        if (sum != nullptr && sum->tag == Iex_Binop && sum->Iex.Binop.op == Iop_Add64 &&
            sum->Iex.Binop.arg2->tag == Iex_Const) {
            address = sum->Iex.Binop.arg1;
            displacement = sum->Iex.Binop.arg2->Iex.Const.con->Ico.U64;
        }
        write(out_.apply(Iop_Add64, carrier(tag + displacement, has_branch), address), with_sites_);
    }

    void write_idle_entry() { write(carrier(idle_entry_), with_code_sites_); }

    /// A constant to which counts of instructions and branches can still be added.
    IRExpr* carrier(U64 value, bool has_branch = false) {
        IRExpr* constant = IrWriter::constant(value);
        if (carrier_count_ < carriers_.size())
            carriers_[carrier_count_++] = {&constant->Iex.Const.con->Ico.U64, has_branch};
        return constant;
    }

    void write(IRExpr* value, bool with_site) {
        if (cursor_ == nullptr) cursor_ = out_.get(offsetof(Guest, cursor));
        const U64 offset = written_++ * sizeof(Entry);
        out_.store(out_.plus(cursor_, offset), value);
        if (with_site)
            out_.store(out_.plus(cursor_, offset + site_offset * sizeof(Entry)), IrWriter::constant(site_at(address_)));
    }

    /// As much of the unplaced counts as one entry holds.
    Entry take_counts(bool has_branch) {
        const unsigned instructions = std::min<U32>(unplaced_.instructions, entry::instructions.max());
        const unsigned branches = std::min(unplaced_.branches, has_branch ? 0U : 1U);
        unplaced_.instructions -= instructions;
        unplaced_.branches -= branches;
        return entry::instructions.holding(instructions) + branches * entry::branch.holding(Branch::any);
    }

    /// Leaves unplaced only what one more entry holds, if `all` is false.
    void place_counts(bool all = true) {
        const auto is_done = [&] {
            return unplaced_.instructions <= (all ? 0 : entry::instructions.max()) &&
                   unplaced_.branches <= (all ? 0 : 1);
        };
        for (std::size_t used = 0; used < carrier_count_ || !is_done(); ++used) {
            if (used == carrier_count_) {
                used = carrier_count_ = 0;
                write_idle_entry();
            }
            *carriers_[used].value += take_counts(carriers_[used].has_branch);
        }
        carrier_count_ = 0;
    }

    void commit() {
        place_counts();
        current_ = {};
        if (written_ != committed_) out_.put(offsetof(Guest, cursor), out_.plus(cursor_, written_ * sizeof(Entry)));
        committed_ = written_;
    }

    /// Runs `step` as if the current instruction had not begun: one that faults is not counted.
    void before_instruction(const auto& step) {
        const Retired current = current_;
        unplaced_.instructions -= current.instructions;
        unplaced_.branches -= current.branches;
        step();
        unplaced_.instructions += current.instructions;
        unplaced_.branches += current.branches;
        current_ = current;
    }

    void commit_before_instruction() {
        before_instruction([&] { commit(); });
    }

    void checkpoint() {
        if (std::exchange(has_checkpoint_, true)) return;
        before_instruction([&] {
            place_counts(false);
            if (written_ - committed_ > checkpoint::entries.max()) commit();
            const auto distance = [&] { return static_cast<std::int64_t>(address_ - pc_); };
            if (std::abs(distance()) > checkpoint::longest_distance)
                out_.put(arch::pc_offset, IrWriter::constant(pc_ = address_));
            const U64 noted = checkpoint::instructions.holding(unplaced_.instructions) |
                              checkpoint::branches.holding(unplaced_.branches) |
                              checkpoint::entries.holding(written_ - committed_) |
                              static_cast<U64>(distance()) << checkpoint::distance_shift;
            out_.put(offsetof(Guest, checkpoint), IrWriter::constant(noted));
        });
    }

    struct Carrier {
        ULong* value;
        bool has_branch;
    };
    struct Retired {
        unsigned instructions;
        unsigned branches;
    };

    IrWriter out_;
    Addr start_;
    Shape l1i_;
    bool with_sites_ = trace_sites() != Sites::none;
    bool with_code_sites_ = trace_sites() == Sites::of_all;
    bool exact_ = handles_faults();
    bool entry_per_instruction_;
    IRExpr** definitions_;
    IRStmt* extent_ = IRStmt_IMark(0, 1, 0);
    bool leaves_stretch_ = false;

    IRExpr* cursor_ = nullptr;
    U64 written_ = 0;
    U64 committed_ = 0;
    Addr address_ = 0;
    bool is_counted_ = false;
    Branch branch_ = Branch::none;
    const IRExpr* last_sp_ = nullptr;
    Addr pc_ = start_;  // as the register has it
    std::array<U64, 8> fetched_plus_one_{};
    Entry idle_entry_ = 0;  // the last fetch again, which hits and changes nothing
    Retired unplaced_{};
    Retired current_{};           // the part of that which is the current instruction
    bool has_checkpoint_ = true;  // what precedes the first instruction needs none
    std::array<Carrier, 8> carriers_{};
    std::size_t carrier_count_ = 0;
};

}  // namespace

IRSB* write_trace(IRSB* block, Addr start) {
    TraceWriter writer{*block, start};
    for (IRStmt* statement : statements_of(*block)) writer.take(statement);
    return writer.finish();
}

}  // namespace countersign::sim
