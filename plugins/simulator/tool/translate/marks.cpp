#include "instrument.hpp"
#include "tool/process/process.hpp"

namespace countersign::sim {
namespace {

static_assert(arch::widest_register_bytes <= entry::max_access_bytes && arch::address_bits <= entry::address.bits);

struct CodeRange {
    Addr start;
    SizeT length;
};
constinit List<CodeRange>* ignored_ranges = nullptr;

bool is_ignored(Addr address) {
    return ignored_ranges != nullptr &&
           std::any_of(ignored_ranges->begin(), ignored_ranges->end(),
                       [&](CodeRange range) { return address - range.start < range.length; });
}

class Marker {
public:
    explicit Marker(IrWriter& out) : out_{out} {}

    void take(IRStmt* statement) {
        if (statement->tag == Ist_IMark) return begin_instruction(statement);
        const IRSB& block = *out_.block();
        const Int first = block.stmts_used;
        out_.take(statement);
        const Int end = counted_ ? block.stmts_used : first;
        for (Int i = first; i < end; ++i) {
            mark_effects(*block.stmts[i]);
            if (block.stmts[i]->tag == Ist_WrTmp && has_side_effect(*block.stmts[i]->Ist.WrTmp.data))
                keep(block.stmts[i]->Ist.WrTmp.tmp);
        }
    }

    IRSB* finish() {
        mark_if_it_may_fault();
        if (ends_in_flush_) out_.block()->jumpkind = Ijk_Boring;  // rather than discard translations
        return out_.finish();
    }

private:
    void begin_instruction(IRStmt* statement) {
        const Addr address = statement->Ist.IMark.addr;
        const unsigned length = statement->Ist.IMark.len;
        mark_if_it_may_fault();
        last_load_ = nullptr;
        instruction_ = length != 0 ? arch::decode(pointer_to<const U8>(address)) : arch::Instruction{};
        counted_ = length != 0 && !is_ignored(address);
        if (length == 0) return out_.call(note_unknown_instruction, address, nullptr);
        statement->Ist.IMark.delta = static_cast<UChar>(instruction_.branch);
        if (!counted_) statement->Ist.IMark.len = 0;
        out_.append(statement);
        mark_if_it_may_fault();
        if (!counted_) return;
        if (instruction_.reads_clock) out_.call(note_clock_read, 0, nullptr);
        if (!instruction_.control) return;
        ends_in_flush_ = instruction_.control == Kind::flush;
        // A prefetch may name any address at all.
        IRExpr* const named = out_.address_of(arch::memory_operand(pointer_to<const U8>(address)));
        mark(entry::tag(*instruction_.control),
             out_.apply(Iop_And64, named, IrWriter::constant((U64{1} << arch::address_bits) - 1)));
    }

    void mark_if_it_may_fault() {
        if (instruction_.divides && handles_faults()) mark(fault_mark, IrWriter::constant(0));
    }

    void mark_effects(const IRStmt& statement) {
        const auto& is = statement.Ist;
        switch (statement.tag) {
            case Ist_WrTmp:
                if (is.WrTmp.data->tag != Iex_Load) return;
                return access(Kind::load, is.WrTmp.data->Iex.Load.addr, sizeofIRType(is.WrTmp.data->Iex.Load.ty));
            case Ist_Store:
                return access(Kind::store, is.Store.addr, size_of(is.Store.data));
            case Ist_StoreG:
                return access(Kind::store, is.StoreG.details->addr, size_of(is.StoreG.details->data),
                              is.StoreG.details->guard);
            case Ist_LoadG: {
                IRType widened = Ity_INVALID;
                IRType loaded = Ity_INVALID;
                typeOfIRLoadGOp(is.LoadG.details->cvt, &widened, &loaded);
                return access(Kind::load, is.LoadG.details->addr, sizeofIRType(loaded), is.LoadG.details->guard);
            }
            case Ist_CAS:
                return access(Kind::modify, is.CAS.details->addr,
                              size_of(is.CAS.details->dataLo) * (is.CAS.details->dataHi != nullptr ? 2 : 1));
            case Ist_Dirty: {
                const IRDirty& call = *is.Dirty.details;
                if (call.mFx == Ifx_None) return;
                const Kind kind = call.mFx == Ifx_Read    ? Kind::load
                                  : call.mFx == Ifx_Write ? Kind::store
                                                          : Kind::modify;
                constexpr Int piece = arch::widest_register_bytes;
                for (Int done = 0; done < call.mSize; done += piece)
                    access(kind, out_.plus(call.mAddr, static_cast<U64>(done)), std::min(call.mSize - done, piece),
                           call.guard->tag == Iex_Const ? nullptr : call.guard);
                return;
            }
            default:
                return;
        }
    }

    [[nodiscard]] bool has_side_effect(const IRExpr& value) const {
        if (value.tag == Iex_Load) return true;
        return (instruction_.raises_flags || instruction_.divides) && value.tag != Iex_Get && value.tag != Iex_RdTmp;
    }

    void keep(IRTemp value) {
        constexpr std::size_t places = (2 * sizeof(arch::Registers) - kept_values_offset) / arch::widest_register_bytes;
        const IRType type = out_.block()->tyenv->types[value];
        if (type == Ity_I1 || type == Ity_I128) return;  // which no register holds
        out_.put(kept_values_offset + kept_++ % places * arch::widest_register_bytes, IRExpr_RdTmp(value));
    }

    [[nodiscard]] Int size_of(const IRExpr* data) const { return sizeofIRType(out_.type_of(data)); }

    void access(Kind kind, IRExpr* address, Int bytes, IRExpr* guard = nullptr) {
        // The store of a read-modify-write cannot miss, so it shares the load's entry.
        if (writes(kind) && guard == nullptr && last_load_ != nullptr && instruction_.branch == Branch::none &&
            eqIRAtom(last_load_->Ist.Store.addr, address) != False) {
            ULong& tag = last_load_->Ist.Store.data->Iex.Const.con->Ico.U64;
            tag = (tag & ~entry::kind.mask()) | entry::kind.holding(Kind::modify);
            return;
        }
        IRStmt* marked = mark(entry::tag(kind, static_cast<U32>(bytes)), address, guard);
        last_load_ = kind == Kind::load && guard == nullptr ? marked : nullptr;
    }

    IRStmt* mark(Entry tag, IRExpr* address, IRExpr* guard = nullptr) {
        IRStmt* statement = guard != nullptr ? IRStmt_StoreG(Iend_BE, address, IrWriter::constant(tag), guard)
                                             : IRStmt_Store(Iend_BE, address, IrWriter::constant(tag));
        out_.append(statement);
        return statement;
    }

    IrWriter& out_;
    arch::Instruction instruction_;
    std::size_t kept_ = 0;
    IRStmt* last_load_ = nullptr;
    bool counted_ = false;  // what precedes the first instruction is Valgrind's own
    bool ends_in_flush_ = false;
};

}  // namespace

void ignore_code(Addr start, SizeT length) {
    if (ignored_ranges == nullptr) ignored_ranges = create<List<CodeRange>>();
    ignored_ranges->push({start, length});
}

IRSB* mark_accesses(const IRSB& block, IrWriter& out) {
    Marker marker{out};
    for (IRStmt* statement : statements_of(block)) marker.take(statement);
    return marker.finish();
}

}  // namespace countersign::sim
