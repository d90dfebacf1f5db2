#include "tool/arch/arch.hpp"

#include <algorithm>
#include <span>

namespace countersign::sim::arch {

std::string instruction_set() {
    if (__builtin_cpu_supports("avx2")) return "x86-64-v3";
    return __builtin_cpu_supports("avx") ? "x86-64-v2+avx" : "x86-64-v2";
}

std::string describe_instruction(const std::array<U8, 16>& bytes) {
    const U8* const opcode = std::find_if_not(bytes.begin(), bytes.end() - 4, is_prefix);
    // AVX-512's mask instructions have the older VEX encoding.
    const U8 vex_opcode = *opcode == 0xc5 ? opcode[2] : *opcode == 0xc4 && (opcode[1] & 0x1f) == 1 ? opcode[3] : 0;
    if (*opcode == 0x62 || (vex_opcode & 0xf0) == 0x40 || (vex_opcode & 0xf0) == 0x90) return "an AVX-512 instruction";
    if (*opcode == 0x0f && opcode[1] == 0xae && opcode[2] < 0xc0 && (opcode[2] & 0x30) == 0x30)
        return (opcode[2] & 0x08) != 0 ? "clflushopt" : "clwb";
    if (*opcode == 0x0f && (opcode[1] == 0x38 || opcode[1] == 0x3a) && opcode[2] >= 0xc8 && opcode[2] <= 0xcd)
        return "a SHA instruction";
    std::string text = "the instruction that begins";
    for (const U8 byte : std::span{bytes}.first(6))
        text += {' ', "0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    return text;
}

}  // namespace countersign::sim::arch
