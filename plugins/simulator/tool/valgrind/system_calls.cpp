// Lets the tool answer a system call before Valgrind does, and passes on those that Valgrind only lacks a name for.

#include "private_symbols.hpp"

#include <linux/sched.h>

#include <algorithm>

namespace countersign::sim {

Bool is_in_main_stack(Addr address) asm(INTERNAL(vgPlain_am_addr_is_in_extensible_client_stack));
Bool grow_stack(ThreadId thread, Addr address) asm(INTERNAL(vgPlain_extend_stack));

namespace {

/// Laid out like Valgrind's `SyscallTableEntry`.
struct Wrappers {
    void (*before)(ThreadId, void* layout, void* arguments, void* status, UWord* flags);
    void* after;
};

/// Hands the call to the kernel, and lets other threads and signals in meanwhile.
constinit Wrappers may_block{[](ThreadId, void*, void*, void*, UWord* flags) { *flags |= 2U; }, nullptr};

/// Whether it leaves alone the threads, mappings and signals of which Valgrind keeps track.
bool is_harmless(UInt number) {
    constexpr std::array<UInt, 10> older{SYS_setns,         SYS_mlock2,       SYS_migrate_pages, SYS_setdomainname,
                                         SYS_swapon,        SYS_swapoff,      SYS_kcmp,          SYS_io_pgetevents,
                                         SYS_sched_getattr, SYS_sched_setattr};
    // From Linux 5.1 on, all architectures number their calls alike. These go up to Linux 6.17.
    constexpr UInt first_shared = 424;
    constexpr UInt last_shared = 469;
    constexpr std::array<UInt, 3> harmful{SYS_clone3, 453 /* map_shadow_stack */, 462 /* mseal */};
    if (number < first_shared) return std::ranges::count(older, number) != 0;
    return number <= last_shared && std::ranges::count(harmful, number) == 0;
}

SystemCall call_in(arch::Registers& registers) {
    SystemCall call{.number = static_cast<long>(arch::system_call_number_of(registers))};
    std::ranges::transform(arch::system_call_arguments_of(registers), call.arguments.begin(),
                           [](const ULong* argument) { return *argument; });
    return call;
}

void pass(const SystemCall& call, arch::Registers& registers) {
    const std::array arguments = arch::system_call_arguments_of(registers);
    for (std::size_t i = 0; i < arguments.size(); ++i) *arguments[i] = call.arguments[i];
}

/// A call as the program made it. Both Valgrind and `before_blocking` change the arguments of one that may block, and
/// Valgrind leaves them so, even to start the call again.
struct CallUnderWay {
    SystemCall asked;
    U64 next_instruction;
    bool blocks;

    void finish(arch::Registers& registers) {
        if (!std::exchange(blocks, false)) return;
        pass(asked, registers);
        const auto result = result_of_wait(static_cast<long>(arch::system_call_result_of(registers)));
        if (!result) return;
        arch::system_call_result_of(registers) = static_cast<U64>(*result);
        arch::pc_of(registers) = next_instruction;
    }
};
constinit std::array<CallUnderWay, max_threads + 1> calls_under_way{};

SystemCall in_supported_form(const SystemCall& call) {
    // Valgrind's `vfork` is a `fork`, and does not wait for the child. Its `clone` does.
    if (call.number == arch::vfork_call) return {SYS_clone, {CLONE_VM | CLONE_VFORK | VKI_SIGCHLD}};
    const auto& [file, path, arguments, environment, flags, unused] = call.arguments;
    if (call.number == SYS_execveat && (flags & AT_EMPTY_PATH) != 0 && text_at(path) != nullptr &&
        *text_at(path) == '\0')
        if (const char* name = name_for_exec(static_cast<int>(file)))
            return {SYS_execve, {reinterpret_cast<U64>(name), arguments, environment}};
    return call;
}

}  // namespace

void forget_system_call(ThreadId thread) { calls_under_way[thread].blocks = false; }

WRAP(vgModuleLocal_get_linux_syscall_entry, Wrappers*, UInt number) {
    // Valgrind would wait in these while it keeps every other thread from running.
    if (number == SYS_io_uring_enter || number == SYS_io_uring_register) return &may_block;
    Wrappers* const known = ORIGINAL(vgModuleLocal_get_linux_syscall_entry)(number);
    if (known != nullptr) return known;
    if (is_harmless(number)) return &may_block;
    auto& refused = exchange().refused_calls;
    refused[std::min<std::size_t>(number, refused.size() - 1)] = true;
    return nullptr;
}

WRAP(vgPlain_fixup_guest_state_after_syscall_interrupted, void, ThreadId thread, Addr at, SysRes result, Bool restarts,
     vki_ucontext* real_context) {
    ORIGINAL(vgPlain_fixup_guest_state_after_syscall_interrupted)(thread, at, result, restarts, real_context);
    calls_under_way[thread].finish(registers_of(thread));
}

// From outside Valgrind's scheduler, this is called only for a call that may block.
WRAP(vgPlain_release_BigLock, void, ThreadId thread, UInt state, const HChar* who) {
    calls_under_way[thread].blocks = true;
    SystemCall call = call_in(registers_of(thread));
    before_blocking(call);
    pass(call, registers_of(thread));
    ORIGINAL(vgPlain_release_BigLock)(thread, state, who);
}

// This may deliver a signal, whose handler must find the registers as the program had them.
WRAP(vgPlain_poll_signals, void, ThreadId thread) {
    calls_under_way[thread].finish(registers_of(thread));
    ORIGINAL(vgPlain_poll_signals)(thread);
}

WRAP(vgPlain_client_syscall, void, ThreadId thread, UInt reason) {
    arch::Registers& registers = registers_of(thread);
    // A buffer may lie in stack that the program has not touched yet, and the kernel does not grow this one.
    if (const Addr lowest = arch::sp_of(registers) - VG_STACK_REDZONE_SZB; is_in_main_stack(lowest) != False)
        grow_stack(thread, lowest);
    const SystemCall asked = call_in(registers);
    calls_under_way[thread] = {asked, arch::pc_of(registers), false};

    // The signal must meet the action that it had when it came. The call is made again after its handler.
    if (asked.number == SYS_rt_sigaction && asked.arguments[1] != 0 && is_overdue(thread, asked.arguments[0])) {
        arch::pc_of(registers) -= arch::system_call_bytes;
        return ORIGINAL(vgPlain_poll_signals)(thread);
    }
    const SystemCall call = in_supported_form(asked);
    if (const std::optional<long> result = answer_system_call(call)) {
        arch::system_call_result_of(registers) = static_cast<U64>(*result);
    } else {
        arch::system_call_number_of(registers) = static_cast<U64>(call.number);
        pass(call, registers);
        ORIGINAL(vgPlain_client_syscall)(thread, reason);
        calls_under_way[thread].finish(registers);
        if (call.number != asked.number) pass(asked, registers);
    }
    if (call.number == SYS_execve || call.number == SYS_execveat) abandon_exec();
}

}  // namespace countersign::sim
