#include "instrument.hpp"
#include "tool/attribute/allocations.hpp"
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
    Marker(IrWriter& out, bool keep_loads) : out_{out}, keep_loads_{keep_loads} {}

    void take(IRStmt* statement) {
        if (statement->tag == Ist_IMark) return begin_instruction(statement);
        const IRSB& block = *out_.block();
        const Int first = block.stmts_used;
        out_.take(statement);
        for (Int i = first, end = counted_ ? block.stmts_used : first; i < end; ++i) mark_effects(*block.stmts[i]);
    }

    IRSB* finish() {
        if (ends_in_flush_) out_.block()->jumpkind = Ijk_Boring;  // rather than discard translations
        return out_.finish();
    }

private:
    void begin_instruction(IRStmt* statement) {
        const Addr address = statement->Ist.IMark.addr;
        const unsigned length = statement->Ist.IMark.len;
        last_load_ = nullptr;
        counted_ = false;
        if (length == 0) return out_.call(note_unknown_instruction, address, nullptr);
        // VEX leaves the instruction pointer behind when it follows a jump, and a handler looks up the fault by it.
        if (keep_loads_) out_.put(arch::pc_offset, IrWriter::constant(address));
        const arch::Instruction instruction = arch::decode(pointer_to<const U8>(address), length);
        if (instruction.branch >= Branch::call && tracks_allocations()) follow(instruction.branch, address + length);
        if (is_ignored(address)) return;
        counted_ = true;
        out_.append(statement);
        if (instruction.reads_clock) out_.call(note_clock_read, 0, nullptr);
        if (!instruction.control) return;
        mark(entry::tag(*instruction.control), address_of(instruction.operand));
        ends_in_flush_ = instruction.control == Kind::flush;
    }

    /// Keeps the thread's ring of calls.
    void follow(Branch branch, U64 next_address) {
        const bool call = branch == Branch::call;
        IRExpr* top = out_.plus(out_.get(offsetof(Guest, calls.top)), call ? sizeof(Frame) : -sizeof(Frame));
        out_.put(offsetof(Guest, calls.top), top);
        if (!call) return;
        IRExpr* wrapped = out_.apply(Iop_And64, top, IrWriter::constant(ring_frames * sizeof(Frame) - 1));
        IRExpr* frame = out_.apply(Iop_Add64, wrapped, out_.get(offsetof(Guest, calls.ring)));
        out_.store(frame, out_.get(arch::sp_offset));
        out_.store(out_.plus(frame, offsetof(Frame, return_address)), IrWriter::constant(next_address));
    }

    IRExpr* address_of(const arch::MemoryOperand& operand) {
        IRExpr* sum = IrWriter::constant(operand.displacement);
        const auto add = [&](IRExpr* term) { sum = out_.apply(Iop_Add64, term, sum); };
        for (const std::optional<std::size_t> base : operand.bases)
            if (base) add(out_.get(*base));
        if (operand.index)
            add(out_.apply(Iop_Shl64, out_.get(*operand.index), IRExpr_Const(IRConst_U8(operand.index_shift))));
        // A prefetch may name any address at all.
        return out_.apply(Iop_And64, sum, IrWriter::constant((U64{1} << arch::address_bits) - 1));
    }

    void mark_effects(const IRStmt& statement) {
        const auto& is = statement.Ist;
        switch (statement.tag) {
            case Ist_WrTmp:
                if (is.WrTmp.data->tag != Iex_Load) return;
                if (keep_loads_) keep(is.WrTmp.tmp, is.WrTmp.data->Iex.Load.ty);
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
                // One that saves or restores many registers counts as an access to the first.
                return access(kind, call.mAddr, std::min<Int>(call.mSize, arch::widest_register_bytes), call.guard);
            }
            default:
                return;
        }
    }

    /// Only integer loads are used as probes. Anywhere past the tool's own fields will do for the value.
    void keep(IRTemp loaded, IRType type) {
        if (type >= Ity_I8 && type <= Ity_I64 && kept_ < sizeof(arch::Registers) / sizeof(U64))
            out_.put(sizeof(Guest) + kept_++ * sizeof(U64), IRExpr_RdTmp(loaded));
    }

    [[nodiscard]] Int size_of(const IRExpr* data) const { return sizeofIRType(out_.type_of(data)); }

    void access(Kind kind, IRExpr* address, Int bytes, IRExpr* guard = nullptr) {
        // The store of a read-modify-write cannot miss, so it shares the load's entry.
        if (writes(kind) && guard == nullptr && last_load_ != nullptr &&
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
    bool keep_loads_;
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

IRSB* mark_accesses(const IRSB& block, IrWriter& out, bool keep_loads) {
    Marker marker{out, keep_loads};
    for (IRStmt* statement : statements_of(block)) marker.take(statement);
    return marker.finish();
}

}  // namespace countersign::sim
