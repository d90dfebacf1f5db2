// All that the search for types knows of x86-64 and its calling convention.

#include "instruction.hpp"

#ifdef COUNTERSIGN_HAS_ZYDIS
#include <Zydis/Zydis.h>
#include <elf.h>

#include <array>
#include <string_view>

namespace countersign {
namespace {

constexpr Register first_vector_half = 32;
/// Where programs that are not position-independent are linked.
constexpr std::int64_t lowest_fixed_address = 0x400000;
/// Larger constants are no addresses, and sums of them could overflow.
constexpr std::int64_t largest_offset = std::int64_t{1} << 40U;
/// All but rbx, rbp, rsp and r12 to r15.
constexpr std::uint64_t changed_by_calls = ~std::uint64_t{0xF0C8};

/// Of a vector register, its low half.
Register number_of(ZydisRegister name) {
    constexpr std::array<Register, 16> general{0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15) return general.at(whole - ZYDIS_REGISTER_RAX);
    if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM15)
        return first_vector_half + 2 * static_cast<Register>(whole - ZYDIS_REGISTER_ZMM0);
    return no_register;
}

class Translation {
public:
    Translation(const ZydisDecodedInstruction& decoded, const ZydisDecodedOperand* operands, std::uint64_t address)
        : decoded_{decoded}, operands_{operands}, result_{.address = address, .end = address + decoded.length} {}

    Instruction translate() {
        read_writes();
        read_flow();
        if (decoded_.operand_count_visible >= 2) {
            read_word_moves();
            read_vector_moves();
        }
        return std::move(result_);
    }

private:
    /// Nothing for thread-local memory and special registers.
    [[nodiscard]] std::optional<Operand> operand(int position, int half = 0) const {
        const ZydisDecodedOperand& of = operands_[position];
        if (of.type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            return Operand{.offset = of.imm.value.s, .has_address = of.imm.value.s >= lowest_fixed_address};
        if (of.type == ZYDIS_OPERAND_TYPE_REGISTER && number_of(of.reg.value) != no_register)
            return Operand{.base = number_of(of.reg.value) + half};
        if (of.type != ZYDIS_OPERAND_TYPE_MEMORY || of.mem.segment == ZYDIS_REGISTER_FS) return std::nullopt;
        const auto origin = static_cast<std::int64_t>(of.mem.base == ZYDIS_REGISTER_RIP ? result_.end : 0);
        return Operand{.base = number_of(of.mem.base),
                       .index = number_of(of.mem.index),
                       .is_scaled = of.mem.scale > 1,
                       .offset = origin + of.mem.disp.value + 8 * half,
                       .has_address = origin != 0 || of.mem.disp.value >= lowest_fixed_address,
                       .is_memory = of.mem.type != ZYDIS_MEMOP_TYPE_AGEN};
    }

    void move(const std::optional<Operand>& to, const std::optional<Operand>& from) {
        const auto is_small = [](const Operand& of) {
            return of.offset > -largest_offset && of.offset < largest_offset;
        };
        if (to && from && is_small(*from))
            result_.moves.push_back({*to, *from, decoded_.meta.category == ZYDIS_CATEGORY_CMOV});
    }

    void read_writes() {
        for (int i = 0; i < decoded_.operand_count; ++i) {
            const std::optional<Operand> to = operand(i);
            if (!to || (operands_[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0) continue;
            if (!to->is_memory && to->base != no_register) {
                result_.written |= std::uint64_t{to->base >= first_vector_half ? 3U : 1U} << to->base;
            } else if (to->is_memory && i < decoded_.operand_count_visible) {
                result_.store = to;
                result_.stored_bytes = operands_[i].size / 8U;
            }
        }
        result_.sets_flags = decoded_.cpu_flags != nullptr && decoded_.cpu_flags->modified != 0;
        result_.is_padding = decoded_.mnemonic == ZYDIS_MNEMONIC_NOP;
    }

    void read_flow() {
        using enum Instruction::Flow;
        const ZydisMnemonic name = decoded_.mnemonic;
        if (name == ZYDIS_MNEMONIC_RET) result_.flow = leave;
        if (name == ZYDIS_MNEMONIC_UD2 || name == ZYDIS_MNEMONIC_INT3 || name == ZYDIS_MNEMONIC_HLT)
            result_.flow = stop;
        if (decoded_.meta.category == ZYDIS_CATEGORY_COND_BR) result_.flow = branch;
        if (name == ZYDIS_MNEMONIC_JZ) result_.flow = branch_if_zero;
        if (name == ZYDIS_MNEMONIC_JNZ) result_.flow = branch_unless_zero;
        if (name == ZYDIS_MNEMONIC_JMP) result_.flow = jump;
        if (name == ZYDIS_MNEMONIC_CALL) {
            result_.flow = call;
            result_.written = changed_by_calls;
        }
        ZyanU64 target = 0;
        if (result_.flow != next && decoded_.operand_count_visible == 1 &&
            ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded_, operands_, result_.address, &target)))
            result_.target = target;
    }

    void read_word_moves() {
        const std::optional<Operand> to = operand(0);
        const std::optional<Operand> from = operand(1);
        if (!to || !from) return;
        const ZydisMnemonic name = decoded_.mnemonic;
        const bool is_immediate = operands_[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
        // Code that is not position-independent has addresses of 32 bits.
        if (operands_[0].size != 64 && !(name == ZYDIS_MNEMONIC_MOV && is_immediate && !to->is_memory)) return;
        if (name == ZYDIS_MNEMONIC_MOV || name == ZYDIS_MNEMONIC_LEA || decoded_.meta.category == ZYDIS_CATEGORY_CMOV)
            move(to, from);
        if (to->is_memory) return;
        if (name == ZYDIS_MNEMONIC_ADD && !from->is_memory)
            move(to, Operand{.base = to->base, .index = from->base, .offset = from->offset});
        // Either term may be the pointer.
        if (name == ZYDIS_MNEMONIC_ADD && from->is_memory) move(to, Operand{.base = to->base, .index = to->base});
        if (name == ZYDIS_MNEMONIC_SUB && is_immediate) move(to, Operand{.base = to->base, .offset = -from->offset});
        if (name == ZYDIS_MNEMONIC_TEST && !from->is_memory && to->base == from->base) result_.tested = to->base;
    }

    /// Compilers pair the stores to two neighbouring pointers.
    void read_vector_moves() {
        const int last = decoded_.operand_count_visible - 1;
        std::string_view name = ZydisMnemonicGetString(decoded_.mnemonic);
        if (name.starts_with('v')) name.remove_prefix(1);
        if (name == "movq") {
            move(operand(0), operand(1));
        } else if (name == "movups" || name == "movaps" || name == "movdqu" || name == "movdqa") {
            for (const int half : {0, 1}) move(operand(0, half), operand(1, half));
        } else if (name == "punpcklqdq" || name == "movlhps" ||
                   (name == "movhps" && operands_[0].type == ZYDIS_OPERAND_TYPE_REGISTER)) {
            move(operand(0), operand(last - 1));
            move(operand(0, 1), operand(last));
        } else if (name == "pinsrq" && operands_[last].imm.value.u == 1) {
            move(operand(0), operand(last - 2));
            move(operand(0, 1), operand(last - 1));
        }
    }

    const ZydisDecodedInstruction& decoded_;
    const ZydisDecodedOperand* operands_;
    Instruction result_;
};

std::vector<Instruction> decode_x86_64(std::span<const std::uint8_t> code, std::uint64_t address) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction decoded;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
    std::vector<Instruction> instructions;
    while (ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &decoded, operands.data()))) {
        instructions.push_back(Translation{decoded, operands.data(), address}.translate());
        address += decoded.length;
        code = code.subspan(decoded.length);
    }
    return instructions;
}

}  // namespace

const Architecture* architecture_of(unsigned machine) {
    static const Architecture x86_64{
        .stack_pointer = 7, .frame_pointer = 6, .result = 0, .arguments = {5, 4, 1, 2, 8, 9}, .decode = decode_x86_64};
    return machine == EM_X86_64 ? &x86_64 : nullptr;
}

}  // namespace countersign
#else
const countersign::Architecture* countersign::architecture_of(unsigned /*machine*/) { return nullptr; }
#endif
