#include "process.hpp"

#include "exec.hpp"
#include "mappings.hpp"
#include "own_files.hpp"
#include "tool/attribute/allocations.hpp"
#include "tool/attribute/regions.hpp"
#include "tool/schedule/schedule.hpp"
#include "vfork.hpp"

namespace countersign::sim {
namespace {

/// Interpreters and the dynamic loader read the clock a few times as they start.
constexpr U64 many_clock_reads = 32;

constinit U64 clock_reads = 0;
constinit bool cpus_noted = false;
constinit bool fork_under_way = false;
constinit bool fault_handler_seen = false;
constinit bool illegal_instruction_handled = false;

void before_sending(UWord signal) {
    if (signal == reserved_signal)
        fail("the program sent SIGRTMAX, which the simulator uses itself", "use another signal, or -b perf_event");
    // It may be for this very process.
    if (signal == VKI_SIGKILL) catch_up();
}

bool asks_for_cpus(UInt number, const UWord* arguments) {
    const char* const path = number == SYS_openat ? text_at(arguments[1]) : nullptr;
    return number == SYS_sched_getaffinity ||
           (path != nullptr &&
            (VG_(strcmp)(path, "/sys/devices/system/cpu/online") == 0 || VG_(strcmp)(path, "/proc/cpuinfo") == 0));
}

/// Only the first time, since a program may go on to pin its threads.
void note_cpus() {
    if (!std::exchange(cpus_noted, true)) exchange().cpus_seen = allowed_cpu_count();
}

void before_system_call(ThreadId /*thread*/, UInt number, UWord* arguments, UInt /*count*/) {
    limit_thread_scans();
    switch (number) {
        case SYS_execve:
        case SYS_execveat:
            return before_exec(number, arguments);
        case SYS_clone:
            return before_clone(arguments[0]);
        case SYS_mmap:
            return before_mapping(arguments);
        case SYS_clock_gettime:
        case SYS_gettimeofday:
        case SYS_times:
        case SYS_getrusage:
            return note_clock_read(0);
        case SYS_kill:
        case SYS_tkill:
        case SYS_rt_sigqueueinfo:
        case SYS_pidfd_send_signal:
            return before_sending(arguments[1]);
        case SYS_tgkill:
        case SYS_rt_tgsigqueueinfo:
            return before_sending(arguments[2]);
        // The first two need a process with one thread. The others would leave that thread with the old rights.
        case SYS_unshare:
        case SYS_setns:
        case SYS_setuid:
        case SYS_setreuid:
        case SYS_setresuid:
            return end_model_thread();
        default:
            return;
    }
}

void after_system_call(ThreadId thread, UInt number, UWord* arguments, UInt /*count*/, SysRes result) {
    if (number == SYS_execve || number == SYS_execveat) after_failed_exec();
    if (number == SYS_clone) after_clone(thread);
    if (number == SYS_clone) admit_thread(arguments, result);
    if (std::exchange(fork_under_way, false) && sr_isError(result) != False) add_shared(exchange().unfinished, ~U64{0});
    if (sr_isError(result) != False) return;
    note_for_waits(number, arguments, sr_Res(result));
    if (asks_for_cpus(number, arguments)) note_cpus();
    if (number != SYS_mmap && number != SYS_mremap && number != SYS_munmap && number != SYS_mprotect &&
        number != SYS_brk)
        return;
    note_memory_of_its_own();
    after_mapping(number, arguments, sr_Res(result));
    if (is_recording()) note_mapping_call(thread, number, arguments, sr_Res(result));
}

void before_fork(ThreadId /*thread*/) {
    catch_up();
    // Counted here, since the command may end before its child first runs.
    add_shared(exchange().unfinished, 1);
    fork_under_way = true;
}

void in_forked_child(ThreadId thread) {
    forget_model_thread();
    keep_only_thread(thread);
    for (Analysis* analysis : analyses()) analysis->forget();
    forget_callgrind_regions();
    in_cloned_child();
    fork_under_way = false;
    add_shared(exchange().forks, 1);
}

void on_new_thread(ThreadId parent, ThreadId child) {
    if (parent == VG_INVALID_THREADID) return;
    add_shared(exchange().threads_started, 1);
    if (child >= max_threads) fail("the program has more than 4,095 threads at once", "run it with fewer");
    make_room_for_threads_after(child);
    forget_system_call(child);
    expect_thread(child);
    note_cpus();
}

void on_first_instruction(ThreadId thread) {
    allow_all_threads_until_first_system_call();
    if (is_recording()) begin_thread_allocations(thread);
}

void on_thread_exit(ThreadId thread) {
    end_thread(thread);
    retire_thread();
}

}  // namespace

void watch_process() {
    VG_(needs_syscall_wrapper)(before_system_call, after_system_call);
    VG_(atfork)(before_fork, nullptr, in_forked_child);
    VG_(track_pre_thread_ll_create)(on_new_thread);
    VG_(track_pre_thread_first_insn)(on_first_instruction);
    VG_(track_pre_thread_ll_exit)(on_thread_exit);
    VG_(track_stop_client_code)([](ThreadId, ULong) { leave_generated_code(); });  // after a fault
}

void begin_program() {
    give_up_descriptors();
    restore_environment();
    note_own_files();
    refuse_sanitizers(own_executable());
    close_executable();
    add_shared(exchange().programs_started, 1);
}

void end_program() {
    catch_up();
    save_callgrind_regions();
    for (Analysis* analysis : analyses()) analysis->save();
    for (Analysis* analysis : analyses()) analysis->forget();
    add_shared(exchange().unfinished, ~U64{0});
}

std::optional<long> answer_system_call(const SystemCall& call) {
    const auto& [first, second, third, fourth, fifth, sixth] = call.arguments;
    // Valgrind only pretends to set these, so they would be lost at an exec.
    const auto is_real_limit = [](U64 resource) {
        return static_cast<U32>(resource) == VKI_RLIMIT_STACK || static_cast<U32>(resource) == VKI_RLIMIT_NOFILE;
    };
    note_system_call(call.number);
    switch (call.number) {
        case SYS_sched_yield:
            return has_threads() ? std::optional{system_call(SYS_sched_yield)} : std::nullopt;
        case SYS_getrlimit:
        case SYS_setrlimit:
        case SYS_prlimit64:
            if (!is_real_limit(call.number == SYS_prlimit64 ? second : first)) return std::nullopt;
            [[fallthrough]];
        case SYS_close_range:  // which Valgrind follows up one descriptor at a time
            return system_call(call.number, first, second, third, fourth);
        case SYS_execve:
            return error_of_exec(first, second, third);
        default:
            if (const std::optional<long> result = answer_futex_call(call)) return result;
            return answer_for_own_file(call);
    }
}

void note_signal_action(int signal, bool is_handled) {
    if (signal == VKI_SIGILL) illegal_instruction_handled = is_handled;
    const bool is_fault = signal == VKI_SIGSEGV || signal == VKI_SIGBUS || signal == VKI_SIGFPE;
    if (is_fault && is_handled && !std::exchange(fault_handler_seen, true))
        discard_translations(0, entry::address.max());
}

bool handles_faults() { return fault_handler_seen; }

void note_unknown_instruction(U64 address) {
    if (arch::decode(pointer_to<const U8>(address)).is_trap) return;
    Exchange& shared = exchange();
    add_shared(shared.unknown_instructions, 1);
    if (shared.fatal_instructions == 0)
        for (U64 i = 0; i < shared.unknown_instruction.size(); ++i)
            shared.unknown_instruction[i] = is_readable(address + i, 1) ? *pointer_to<const U8>(address + i) : 0;
    if (!illegal_instruction_handled) add_shared(shared.fatal_instructions, 1);
}

void note_clock_read(U64 /*unused*/) {
    if (!is_paused(VG_(get_running_tid)()) && ++clock_reads == many_clock_reads)
        add_shared(exchange().clock_watchers, 1);
}

}  // namespace countersign::sim
