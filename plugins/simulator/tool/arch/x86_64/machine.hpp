#pragma once

#include "model/storage.hpp"

#include <elf.h>
#include <sys/syscall.h>
extern "C" {
#include <libvex_guest_amd64.h>
}

/// Assembly for a place that generated code jumps to with no register live. It calls `bool test()`, and jumps on.
#define ARCH_JUMP_BY_CALL(name, test, if_true, if_false)                                                          \
    ".pushsection .text; .globl " name "; " name ": call " test "; test %al, %al; jnz " if_true "; jmp " if_false \
    "; .popsection"
/// The same for a place that calls `void step()`, and then jumps to the address in `*target` or to `target` itself.
#define ARCH_CALL_AND_JUMP_THROUGH(name, step, target) ARCH_CALL_AND_JUMP(name, step, "*" target "(%rip)")
#define ARCH_CALL_AND_JUMP(name, step, target) \
    ".pushsection .text; .globl " name "; " name ": call " step "; jmp " target "; .popsection"

namespace countersign::sim::arch {

inline constexpr U32 elf_machine = EM_X86_64;
inline constexpr U32 address_bits = 47;
/// For remedies.
inline constexpr const char* widest_build = "-march=x86-64-v3";
inline constexpr const char* load_remedy =
    "it runs x86-64 programs that are readable, not setuid, and have under 1.3 GiB of static data; "
    "use -b perf_event for others";

using Registers = VexGuestAMD64State;
inline constexpr std::size_t pc_offset = offsetof(Registers, guest_RIP);
inline constexpr std::size_t sp_offset = offsetof(Registers, guest_RSP);
inline constexpr std::size_t frame_pointer_offset = offsetof(Registers, guest_RBP);
/// The general registers, among them the stack pointer.
inline constexpr std::size_t general_offset = offsetof(Registers, guest_RAX);
inline constexpr std::size_t general_bytes = 16 * sizeof(U64);
inline constexpr std::size_t widest_register_bytes = 32;
inline constexpr std::size_t vectors_offset = offsetof(Registers, guest_YMM0);
inline constexpr std::size_t vectors_bytes = 16 * widest_register_bytes;

/// VEX keeps the flags as the operation that made them: four words, of which the first says which operation.
inline constexpr std::size_t flags_offset = offsetof(Registers, guest_CC_OP);
inline constexpr std::size_t flags_bytes = 4 * sizeof(U64);
inline constexpr std::size_t literal_flags_offset = offsetof(Registers, guest_CC_DEP1);  ///< if the others are 0
inline U64 flags_of(const Registers* now) { return LibVEX_GuestAMD64_get_rflags(now); }

/// The x87's registers and MXCSR, as `fxsave` lays them out.
struct alignas(16) FloatingPoint {
    std::uint16_t x87_control = 0x37f;
    std::array<U8, 22> x87_status{};
    U32 mxcsr = 0x1f80;
    std::array<U8, 484> registers{};
};
inline void load_floating_point(const FloatingPoint& state) { asm volatile("fxrstor64 %0" : : "m"(state)); }
inline FloatingPoint loaded_floating_point() {
    FloatingPoint state;
    asm volatile("fxsave64 %0" : "+m"(state));
    return state;
}
/// How much of it is the program's. The vector registers after that are the host's.
inline constexpr std::size_t own_floating_point_bytes = 160;
/// Leaves the CPU as Valgrind expects it.
inline void unload_floating_point(FloatingPoint& state) {
    static constexpr std::uint16_t x87_control = 0x27f;
    static constexpr U32 mxcsr = 0x1f80;
    asm volatile("fxsave64 %0; fninit; fldcw %1; ldmxcsr %2" : "=m"(state) : "m"(x87_control), "m"(mxcsr));
}
/// Whether an exception in vector arithmetic would now raise a signal.
inline bool arithmetic_traps() { return (__builtin_ia32_stmxcsr() & 0x1f80U) != 0x1f80U; }

/// What a call puts on the stack.
inline constexpr U64 call_bytes = 8;
/// The length of the instruction.
inline constexpr U64 system_call_bytes = 2;
inline auto& pc_of(Registers& now) { return now.guest_RIP; }
inline U64 sp_of(const Registers& now) { return now.guest_RSP; }
inline std::array<U64, 6> arguments_of(const Registers& now) {
    return {now.guest_RDI, now.guest_RSI, now.guest_RDX, now.guest_RCX, now.guest_R8, now.guest_R9};
}
inline auto& system_call_number_of(Registers& now) { return now.guest_RAX; }
inline auto& system_call_result_of(Registers& now) { return now.guest_RAX; }
inline std::array<ULong*, 6> system_call_arguments_of(Registers& now) {
    return {&now.guest_RDI, &now.guest_RSI, &now.guest_RDX, &now.guest_R10, &now.guest_R8, &now.guest_R9};
}
inline U64 result_of(const Registers& now) { return now.guest_RAX; }

/// Calls that later architectures have only in another form.
inline constexpr long open_call = SYS_open;
inline constexpr long stat_call = SYS_stat;
inline constexpr long readlink_call = SYS_readlink;
inline constexpr long vfork_call = SYS_vfork;
inline constexpr long poll_call = SYS_poll;
inline constexpr long epoll_wait_call = SYS_epoll_wait;
inline constexpr std::array<long, 5> older_file_calls{SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_link, SYS_symlink};
/// The argument of `clone` that says where the child's id is kept.
inline constexpr std::size_t clone_child_id_argument = 3;

inline void prefetch_to_write(const U64& word) { asm volatile("prefetchw %0" : : "m"(word)); }
/// Spends a moment of a busy wait.
inline void relax() { __builtin_ia32_pause(); }

// For this folder alone.
U8* map_code(std::size_t bytes);
constexpr bool is_rex(U8 byte) { return (byte & 0xf0) == 0x40; }
constexpr bool is_prefix(U8 byte) {
    return is_rex(byte) || (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 || byte == 0xf0 || byte == 0xf2 ||
           byte == 0xf3;
}

}  // namespace countersign::sim::arch
