// Delivers signals as the kernel would have.

#include "private_symbols.hpp"

#include <algorithm>

namespace countersign::sim {

extern Bool in_generated_code asm(INTERNAL(vgPlain_in_generated_code));
SysRes set_blocked_signals(ThreadId thread, Int how, vki_sigset_t* signals,
                           vki_sigset_t* before) asm(INTERNAL(vgPlain_do_sys_sigprocmask));
void act_by_default(Int signal) asm(INTERNAL(vgPlain_kill_self));

extern "C" SysRes ORIGINAL(vgPlain_do_sys_sigaction)(Int, const vki_sigaction_toK_t*, vki_sigaction_fromK_t*);

namespace {

constexpr std::array stop_signals{VKI_SIGTSTP, VKI_SIGTTIN, VKI_SIGTTOU};
/// Valgrind's own action for each, while the kernel's default stands in for it.
constinit std::array<std::optional<vki_sigaction_toK_t>, stop_signals.size()> displaced_actions{};

bool stops_process(int signal) {
    if (std::ranges::count(stop_signals, signal) == 0) return false;
    vki_sigaction_fromK_t action{};
    ORIGINAL(vgPlain_do_sys_sigaction)(signal, nullptr, &action);
    return action.ksa_handler == VKI_SIG_DFL;
}

void set_real_action(int signal, const vki_sigaction_toK_t& action, vki_sigaction_toK_t* before) {
    system_call(SYS_rt_sigaction, signal, &action, before, sizeof(vki_sigset_t));
}

// Valgrind catches the signals that stop a process, and drops them. During a system call they are left to the kernel,
// which then goes on with the call. At other times they are blocked, and Valgrind asks for them.
void leave_stopping_to_kernel() {
    for (std::size_t i = 0; i < stop_signals.size(); ++i)
        if (!displaced_actions[i] && stops_process(stop_signals[i]))
            set_real_action(stop_signals[i], {}, &displaced_actions[i].emplace());
}

}  // namespace

bool is_overdue(ThreadId thread, U64 signal) {
    vki_sigset_t pending{};
    vki_sigset_t blocked{};
    system_call(SYS_rt_sigpending, &pending, sizeof pending);
    set_blocked_signals(thread, VKI_SIG_SETMASK, nullptr, &blocked);
    return signal != 0 && signal < reserved_signal && ((pending.sig[0] & ~blocked.sig[0]) >> (signal - 1) & 1) != 0;
}

WRAP(vgPlain_sigstartup_actions, void, void) {
    ORIGINAL(vgPlain_sigstartup_actions)();
    leave_stopping_to_kernel();
}

WRAP(vgPlain_do_sys_sigaction, SysRes, Int signal, const vki_sigaction_toK_t* action, vki_sigaction_fromK_t* before) {
    // Valgrind ends threads with the last signal. Many programs set a handler for every signal, and never get this one.
    if (signal == reserved_signal) {
        static vki_sigaction_toK_t pretended;
        const vki_sigaction_toK_t previous = std::exchange(pretended, action != nullptr ? *action : pretended);
        if (before != nullptr) *before = previous;
        return {};
    }
    // Valgrind asserts that it finds the action that it left.
    for (std::size_t i = 0; i < stop_signals.size(); ++i)
        if (stop_signals[i] == signal && action != nullptr)
            if (const auto valgrinds = std::exchange(displaced_actions[i], std::nullopt))
                set_real_action(signal, *valgrinds, nullptr);
    const SysRes result = ORIGINAL(vgPlain_do_sys_sigaction)(signal, action, before);
    if (action == nullptr || sr_isError(result) != False) return result;
    leave_stopping_to_kernel();
    note_signal_action(signal, action->ksa_handler != VKI_SIG_DFL && action->ksa_handler != VKI_SIG_IGN);
    return result;
}

// Asked of each signal that Valgrind is about to deliver.
WRAP(vgPlain_gdbserver_report_signal, Bool, vki_siginfo_t* cause, ThreadId /*thread*/) {
    if (stops_process(cause->si_signo)) act_by_default(cause->si_signo);
    return True;
}

// Valgrind throws away the signals that are pending at an exec. Those that are blocked must stay, as must a request to
// end.
WRAP(vgPlain_sigtimedwait_zero, Int, const vki_sigset_t* wanted, vki_siginfo_t* taken) {
    if (!is_in_exec()) return ORIGINAL(vgPlain_sigtimedwait_zero)(wanted, taken);
    vki_sigset_t kept{};
    set_blocked_signals(VG_(get_running_tid)(), VKI_SIG_SETMASK, nullptr, &kept);
    for (const int signal : {VKI_SIGHUP, VKI_SIGINT, VKI_SIGQUIT, VKI_SIGTERM}) kept.sig[0] |= 1UL << (signal - 1);
    const vki_sigset_t others{{wanted->sig[0] & ~kept.sig[0]}};
    return ORIGINAL(vgPlain_sigtimedwait_zero)(&others, taken);
}

WRAP(vgPlain_sigframe_create, void, ThreadId thread, Bool on_other_stack, Addr stack_top, const vki_siginfo_t* cause,
     const vki_ucontext* real_context, void* handler, UInt flags, const vki_sigset_t* blocked, void* restorer) {
    arch::Registers& registers = registers_of(thread);
    vki_siginfo_t told = *cause;
    if (in_generated_code != False && real_context != nullptr) {
        arch::take_floating_point(real_context, floating_point_beside(registers));
        leave_generated_code_at_fault();
        if (told.si_signo == VKI_SIGFPE) told._sifields._sigfault._addr = pointer_to<void>(arch::pc_of(registers));
    }
    const U64 interrupted_pc = arch::pc_of(registers);
    const U64 interrupted_sp = arch::sp_of(registers);
    ORIGINAL(vgPlain_sigframe_create)
    (thread, on_other_stack, stack_top, &told, real_context, handler, flags, blocked, restorer);
    // There was no room for the frame, and the program is ending.
    if (arch::sp_of(registers) == stack_top) return;
    arch::begin_handler(registers, floating_point_beside(registers));
    note_handler_entry(thread, interrupted_pc, interrupted_sp);
}

WRAP(vgPlain_sigframe_destroy, void, ThreadId thread, Bool has_context) {
    arch::Registers& registers = registers_of(thread);
    const U64 frame = arch::sp_of(registers);
    ORIGINAL(vgPlain_sigframe_destroy)(thread, has_context);
    vki_sigset_t blocked{{arch::end_handler(frame, registers, floating_point_beside(registers))}};
    set_blocked_signals(thread, VKI_SIG_SETMASK, &blocked, nullptr);
    note_handler_return(thread);
}

}  // namespace countersign::sim
