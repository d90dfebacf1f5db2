#pragma once

#include "model/storage.hpp"

#include <elf.h>
#include <libvex_guest_amd64.h>

/// Assembly for a place that generated code jumps to with no register live. It calls `bool test()`, and jumps on.
#define ARCH_JUMP_BY_CALL(name, test, if_true, if_false)                                                          \
    ".pushsection .text; .globl " name "; " name ": call " test "; test %al, %al; jnz " if_true "; jmp " if_false \
    "; .popsection"

namespace countersign::sim::arch {

inline constexpr const char* valgrind_platform = "amd64-linux";
inline constexpr U32 elf_machine = EM_X86_64;
inline constexpr U32 address_bits = 47;
/// For remedies.
inline constexpr const char* widest_build = "-march=x86-64-v3";
inline constexpr const char* runnable_programs =
    "x86-64 programs that are readable, not setuid, and have under 1.3 GiB of static data";

using Registers = VexGuestAMD64State;
inline constexpr std::size_t pc_offset = offsetof(Registers, guest_RIP);
inline constexpr std::size_t sp_offset = offsetof(Registers, guest_RSP);
/// The general registers, among them the stack pointer.
inline constexpr std::size_t general_offset = offsetof(Registers, guest_RAX);
inline constexpr std::size_t general_bytes = 16 * sizeof(U64);
inline constexpr std::size_t widest_register_bytes = 32;

/// What a call puts on the stack.
inline constexpr U64 call_bytes = 8;
inline U64 sp_of(const Registers& now) { return now.guest_RSP; }
inline std::array<U64, 3> arguments_of(const Registers& now) { return {now.guest_RDI, now.guest_RSI, now.guest_RDX}; }
inline U64 result_of(const Registers& now) { return now.guest_RAX; }

/// Spends a moment of a busy wait.
inline void relax() { __builtin_ia32_pause(); }

// For this folder alone.
inline bool is_rex(U8 byte) { return (byte & 0xf0) == 0x40; }
inline bool is_prefix(U8 byte) {
    return is_rex(byte) || (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 || byte == 0xf0 || byte == 0xf2 ||
           byte == 0xf3;
}

}  // namespace countersign::sim::arch
