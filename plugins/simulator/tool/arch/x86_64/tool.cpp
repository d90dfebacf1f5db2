#include "tool/arch/arch.hpp"

#include <sys/syscall.h>

#include <algorithm>

namespace countersign::sim::arch {
namespace {

constexpr U8 escape = 0x0f;
constexpr U8 fs_prefix = 0x64;

U64 signed_value(const U8* bytes, unsigned count) {
    if (count == 1) return static_cast<U64>(std::int64_t{static_cast<std::int8_t>(*bytes)});
    std::int32_t value = 0;
    __builtin_memcpy(&value, bytes, sizeof value);
    return static_cast<U64>(std::int64_t{value});
}

/// The middle of a ModRM byte, which extends some opcodes.
unsigned extension(U8 modrm) { return modrm >> 3 & 7U; }

Branch branch_of(const U8* opcode) {
    const U8 first = *opcode;
    if (first == 0xe8 || (first == 0xff && extension(opcode[1]) == 2)) return Branch::call;
    if (first == 0xc2 || first == 0xc3) return Branch::ret;
    const bool conditional =
        (first & 0xf0) == 0x70 || (first & 0xfc) == 0xe0 || (first == escape && (opcode[1] & 0xf0) == 0x80);
    const bool jump = first == 0xe9 || first == 0xeb || (first == 0xff && extension(opcode[1]) == 4);
    return conditional || jump ? Branch::any : Branch::none;
}

/// `opcode` is past its escape.
std::optional<Kind> control_of(const U8* opcode) {
    if ((*opcode != 0xae && *opcode != 0x18 && *opcode != 0x0d) || opcode[1] >= 0xc0) return std::nullopt;
    const unsigned which = extension(opcode[1]);
    if (*opcode == 0xae) return which == 7 ? std::optional{Kind::flush} : std::nullopt;
    return which <= 3 ? std::optional{which <= 1 ? Kind::prefetch : Kind::prefetch_to_l2} : std::nullopt;
}

MemoryOperand operand_of(const U8* next, unsigned rex, U64 next_address) {
    constexpr unsigned uses_sib = 4;
    constexpr unsigned no_index = 4;
    constexpr unsigned no_base = 5;
    const unsigned mode = *next >> 6;
    unsigned base = *next++ & 7U;
    MemoryOperand operand;
    const bool has_sib = base == uses_sib;
    if (has_sib) {
        const unsigned index = extension(*next) | (rex & 2) << 2;
        if (index != no_index) operand.index = general_offset + index * sizeof(U64);
        operand.index_shift = *next >> 6;
        base = *next++ & 7U;
    }
    if (mode == 0 && base == no_base) {
        operand.displacement = signed_value(next, 4) + (has_sib ? 0 : next_address);
    } else {
        operand.bases[0] = general_offset + (base | (rex & 1) << 3) * sizeof(U64);
        if (mode != 0) operand.displacement = signed_value(next, mode == 1 ? 1 : 4);
    }
    return operand;
}

}  // namespace

Instruction decode(const U8* code, unsigned length) {
    const U8* opcode = code;
    while (is_prefix(*opcode)) ++opcode;
    Instruction is{.branch = branch_of(opcode)};
    if (*opcode != escape) return is;
    is.reads_clock = opcode[1] == 0x31 || (opcode[1] == 0x01 && opcode[2] == 0xf9);
    is.is_trap = opcode[1] == 0x0b || opcode[1] == 0xb9 || opcode[1] == 0xff;
    is.control = control_of(opcode + 1);
    if (!is.control) return is;
    const unsigned rex = opcode != code && is_rex(opcode[-1]) ? opcode[-1] : 0;
    is.operand = operand_of(opcode + 2, rex, reinterpret_cast<U64>(code + length));
    if (std::find(code, opcode, fs_prefix) != opcode) is.operand.bases[1] = offsetof(Registers, guest_FS_CONST);
    return is;
}

long system_call(long number, const std::array<long, 6>& arguments) {
    register const long fourth asm("r10") = arguments[3];
    register const long fifth asm("r8") = arguments[4];
    register const long sixth asm("r9") = arguments[5];
    asm volatile("syscall"
                 : "+a"(number)
                 : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(fourth), "r"(fifth), "r"(sixth)
                 : "rcx", "r11", "memory");
    return number;
}

long clone(long flags, void* stack_top, void (*body)()) {
    long result = SYS_clone;
    asm volatile("syscall; test %%rax, %%rax; jnz 1f; call *%%rbx; 1:"
                 : "+a"(result)
                 : "D"(flags), "S"(stack_top), "b"(body)
                 : "rcx", "r11", "cc", "memory");
    return result;
}

}  // namespace countersign::sim::arch
