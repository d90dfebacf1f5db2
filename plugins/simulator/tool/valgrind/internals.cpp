#include "internals.hpp"

#include "tool/attribute/allocations.hpp"
#include "tool/elf_file.hpp"
#include "tool/pipeline/recorder.hpp"
#include "tool/process.hpp"
#include "tool/system.hpp"
#include "tool/translate/instrument.hpp"

#include <linux/fcntl.h>
#include <linux/mman.h>
#include <unistd.h>

#include <algorithm>

namespace countersign::sim {

using PrecisionTest = Bool (*)(Int, Int, VexRegisterUpdates);

extern Int log_descriptor INTERNAL(vgPlain_log_output_sink);  // its first member
extern Int executable_descriptor INTERNAL(vgPlain_cl_exec_fd);
extern UWord* client_auxv INTERNAL(vgPlain_client_auxv);
extern const HChar* launcher_path INTERNAL(vgPlain_name_of_launcher);
Int hide_descriptor(Int file) INTERNAL(vgPlain_safe_fd);
char* thread_record(ThreadId thread) INTERNAL(vgPlain_get_ThreadState);
void discard(Addr start, ULong length, const HChar* who) INTERNAL(vgPlain_discard_translations);

ULong skip_debug_info(Addr address, Bool own_file, Int file) REPLACES(vgPlain_di_notify_mmap);
void real_check(const IRSB* block, const HChar* stage, Bool flat, IRType word) ORIGINAL(sanityCheckIRSB);
void check(const IRSB* block, const HChar* stage, Bool flat, IRType word) REPLACES(sanityCheckIRSB);
VexTranslateResult real_translate(VexTranslateArgs* arguments) ORIGINAL(LibVEX_Translate);
VexTranslateResult translate(VexTranslateArgs* arguments) REPLACES(LibVEX_Translate);
IRSB* optimise_piece(IRSB* piece) REPLACES(do_minimal_initial_iropt_BB);
IRSB* real_optimise(IRSB*, Specialiser, PrecisionTest, VexRegisterUpdates, Addr, VexArch) ORIGINAL(do_iropt_BB);
IRSB* optimise(IRSB* block, Specialiser specialiser, PrecisionTest needs_precision, VexRegisterUpdates updates,
               Addr start, VexArch architecture) REPLACES(do_iropt_BB);
void real_run(HWord* outcome, Guest* guest, Addr code) ORIGINAL(vgPlain_disp_run_translations);
void run(HWord* outcome, Guest* guest, Addr code) REPLACES(vgPlain_disp_run_translations);
bool on_event_check() INTERNAL(countersign_on_event_check);
void real_allocate_threads() ORIGINAL(vgPlain_init_Threads);
void allocate_threads() REPLACES(vgPlain_init_Threads);
SysRes real_map_memory(SizeT bytes) ORIGINAL(vgPlain_am_mmap_anon_float_valgrind);
SysRes map_memory(SizeT bytes) REPLACES(vgPlain_am_mmap_anon_float_valgrind);
Int real_load(const HChar* path, void* image) ORIGINAL(vgPlain_do_exec);
Int load(const HChar* path, void* image) REPLACES(vgPlain_do_exec);
const HChar* real_find_program(const HChar* name) ORIGINAL(vgPlain_find_executable);
const HChar* find_program(const HChar* name) REPLACES(vgPlain_find_executable);
void real_split_arguments(Int count, HChar** arguments) ORIGINAL(vgPlain_split_up_argv);
void split_arguments(Int count, HChar** arguments) REPLACES(vgPlain_split_up_argv);
const HChar* real_environment_value(const HChar* name) ORIGINAL(vgPlain_getenv);
const HChar* environment_value(const HChar* name) REPLACES(vgPlain_getenv);
HChar** real_set_variable(HChar*** environment, const HChar* name, const HChar* value) ORIGINAL(vgPlain_env_setenv);
HChar** set_variable(HChar*** environment, const HChar* name, const HChar* value) REPLACES(vgPlain_env_setenv);
Int real_take_signal(const vki_sigset_t* wanted, vki_siginfo_t* taken) ORIGINAL(vgPlain_sigtimedwait_zero);
Int take_signal(const vki_sigset_t* wanted, vki_siginfo_t* taken) REPLACES(vgPlain_sigtimedwait_zero);
Bool should_trace(const HChar* path, const HChar** arguments) REPLACES(vgPlain_should_we_trace_this_child);

namespace {

constexpr UInt first_thread_records = 8;
constinit UInt thread_records = first_thread_records;
constinit bool system_call_seen = false;
constinit const HChar* requested_argv0 = nullptr;
constinit const HChar* loaded_path = nullptr;
constinit decltype(VexTranslateArgs::chase_into_ok) valgrind_allows_chase = nullptr;

bool starts_with(const HChar* text, const HChar* prefix) {
    return VG_(strncmp)(text, prefix, VG_(strlen)(prefix)) == 0;
}

constexpr const HChar* argv0_option = "--argv0=";
constexpr const HChar* executable_option = "--executable=";
using LongOption = std::array<HChar, VKI_PATH_MAX + 16>;

/// Removes an option from those that Valgrind reads and passes on at an exec. Returns its value, or null.
const HChar* take_option(const HChar* name) {
    for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_valgrind)); ++i) {
        const HChar* option = *static_cast<HChar**>(VG_(indexXA)(VG_(args_for_valgrind), i));
        if (!starts_with(option, name)) continue;
        VG_(removeIndexXA)(VG_(args_for_valgrind), i);
        return option + VG_(strlen)(name);
    }
    return nullptr;
}

void add_option(LongOption& storage, const HChar* name, const HChar* value) {
    const HChar* const option = storage.data();
    VG_(snprintf)(storage.data(), static_cast<Int>(storage.size()), "%s%s", name, value);
    VG_(addToXA)(VG_(args_for_valgrind), static_cast<const void*>(&option));
}

bool is_loop(const IRSB& block, Addr start) {
    const auto is_start = [&](const IRConst* target) { return target->Ico.U64 == start; };
    const IRStmt* const last = block.stmts_used != 0 ? statements_of(block).back() : nullptr;
    return (block.next->tag == Iex_Const && is_start(block.next->Iex.Const.con)) ||
           (last != nullptr && last->tag == Ist_Exit && is_start(last->Ist.Exit.dst));
}

}  // namespace

// Translation

// Reading debug info is most of Valgrind's start-up, and some compilers' DWARF aborts it.
ULong skip_debug_info(Addr /*address*/, Bool /*own_file*/, Int /*file*/) { return 0; }

void check(const IRSB* block, const HChar* stage, Bool flat, IRType word) {
    if (exchange().check_translations) real_check(block, stage, flat, word);
}

VexTranslateResult translate(VexTranslateArgs* arguments) {
    // With no instrumenter to call, VEX skips three passes that would find nothing to clean up.
    if (!exchange().check_translations) arguments->instrument1 = nullptr;
    if (tracks_allocations()) {
        valgrind_allows_chase = arguments->chase_into_ok;
        arguments->chase_into_ok = [](void* context, Addr target) -> Bool {
            return is_allocator(target) ? False : valgrind_allows_chase(context, target);
        };
    }
    if (handles_faults()) VG_(clo_px_file_backed) = VexRegUpdAllregsAtMemAccess;
    return real_translate(arguments);
}

IRSB* optimise_piece(IRSB* piece) { return prepare_for_joining(piece); }

IRSB* optimise(IRSB* block, Specialiser specialiser, PrecisionTest needs_precision, VexRegisterUpdates updates,
               Addr start, VexArch architecture) {
    Simplifier simplifier{*block, specialiser};
    const bool loops = is_loop(*block, start);
    IRSB* const marked = mark_accesses(*block, simplifier, handles_faults());
    // VEX's optimiser is worth its time where it can unroll a loop, or merge changes of the rounding mode.
    return write_trace(loops || simplifier.has_floating_point()
                           ? real_optimise(marked, specialiser, needs_precision, updates, start, architecture)
                           : remove_dead_code(marked, updates != VexRegUpdSpAtMemAccess),
                       start);
}

void discard_translations(Addr start, SizeT length) { discard(start, length, "countersign"); }

// Running

// The large mappings hold translations, which are spread over more pages than the host's TLB has entries.
SysRes map_memory(SizeT bytes) {
    const SysRes result = real_map_memory(bytes);
    if (sr_isError(result) == False && bytes >= SizeT{8} << 20)
        system_call(SYS_madvise, sr_Res(result), bytes, MADV_HUGEPAGE);
    return result;
}

void run(HWord* outcome, Guest* guest, Addr code) {
    enter_generated_code(VG_(get_running_tid)(), *guest);
    real_run(outcome, guest, code);
    leave_generated_code();
}

bool on_event_check() { return next_slice(); }

// Generated code comes here, between blocks and with no register live, when its event counter has run out.
asm(R"(
    .text
    .globl __wrap_vgPlain_disp_cp_evcheck_fail
__wrap_vgPlain_disp_cp_evcheck_fail:
    call countersign_on_event_check
    test %al, %al
    jnz vgPlain_disp_cp_xindir
    jmp __real_vgPlain_disp_cp_evcheck_fail
)");

// Threads

void allocate_threads() {
    VG_N_THREADS = max_threads + 1;
    real_allocate_threads();
    VG_N_THREADS = thread_records;
}

void allow_all_threads_until_first_system_call() {
    if (!system_call_seen) VG_N_THREADS = max_threads + 1;
}

void limit_thread_scans() {
    if (!std::exchange(system_call_seen, true)) VG_N_THREADS = thread_records;
}

void make_room_for_threads_after(ThreadId newest) {
    // Valgrind takes the lowest free record, so the last has never been used. A record begins with its own number.
    if (newest + 2 < thread_records || thread_records > max_threads) return;
    char* const unused = thread_record(thread_records - 1);
    const std::ptrdiff_t record_bytes = unused - thread_record(thread_records - 2);
    std::copy_n(unused, record_bytes, unused + record_bytes);
    *reinterpret_cast<ThreadId*>(unused + record_bytes) = thread_records;
    VG_N_THREADS = ++thread_records;
}

// Starting programs

void split_arguments(Int count, HChar** arguments) {
    real_split_arguments(count, arguments);
    requested_argv0 = take_option(argv0_option);
    if (const HChar* executable = take_option(executable_option))
        VG_(args_the_exename) = VG_(strdup)("executable", executable);
}

Int load(const HChar* path, void* image) {
    const Int error = real_load(path, image);
    // A script is passed to its interpreter by its path, whatever `argv[0]` was.
    if (requested_argv0 == nullptr || !ElfFile{path}.is_elf()) return error;
    loaded_path = VG_(strdup)("executable", path);
    VG_(args_the_exename) = VG_(strdup)("argv0", requested_argv0);
    return error;
}

// Later Valgrinds look the program up by its name again, to answer for /proc/self/exe.
const HChar* find_program(const HChar* name) {
    return loaded_path != nullptr && name == VG_(args_the_exename) ? loaded_path : real_find_program(name);
}

void prepare_exec(const char* path, const char* argv0) {
    // An exec that failed has left its options.
    take_option(argv0_option);
    take_option(executable_option);
    static LongOption argv0_text;
    if (argv0 != nullptr) add_option(argv0_text, argv0_option, argv0);

    // To the kernel, this process's executable is the tool.
    std::array<HChar, 32> link{};
    VG_(sprintf)(link.data(), "/proc/%d/exe", VG_(getpid)());
    if (path == nullptr || (VG_(strcmp)(path, "/proc/self/exe") != 0 && VG_(strcmp)(path, link.data()) != 0)) return;
    VG_(sprintf)(link.data(), "/proc/self/fd/%d", executable_descriptor);
    std::array<HChar, VKI_PATH_MAX> executable{};
    static LongOption executable_text;
    if (system_call(SYS_readlinkat, AT_FDCWD, link.data(), executable.data(), executable.size() - 1) > 0)
        add_option(executable_text, executable_option, executable.data());
}

// Valgrind makes two files at each start. The program's TMPDIR may be relative or missing, so they go to the run's
// folder.
const HChar* environment_value(const HChar* name) {
    constexpr const HChar* option = "--run-folder=";
    if (VG_(strcmp)(name, "TMPDIR") != 0 || VG_(args_for_valgrind) == nullptr) return real_environment_value(name);
    for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_valgrind)); ++i) {
        const HChar* const argument = *static_cast<HChar**>(VG_(indexXA)(VG_(args_for_valgrind), i));
        if (!starts_with(argument, option)) continue;
        const HChar* const folder = argument + VG_(strlen)(option);
        if (system_call(SYS_faccessat, AT_FDCWD, folder, W_OK) == 0) return folder;
    }
    return real_environment_value(name);
}

// Called only on exec, to tell Valgrind's launcher where the tools are. This tool is its own launcher.
HChar** set_variable(HChar*** environment, const HChar* /*name*/, const HChar* /*value*/) {
    return real_set_variable(environment, "VALGRIND_LAUNCHER", launcher_path);
}

Bool should_trace(const HChar* path, const HChar** /*arguments*/) { return can_simulate(path) ? True : False; }

// Valgrind throws away the signals that are pending at an exec. A request to end must stay pending.
Int take_signal(const vki_sigset_t* wanted, vki_siginfo_t* taken) {
    if (!is_in_exec()) return real_take_signal(wanted, taken);
    vki_sigset_t others = *wanted;
    for (const int signal : {VKI_SIGHUP, VKI_SIGINT, VKI_SIGQUIT, VKI_SIGTERM}) others.sig[0] &= ~(1UL << (signal - 1));
    return real_take_signal(&others, taken);
}

void restore_environment() {
    constexpr const HChar* prefix = "LD_PRELOAD=";
    HChar** variable = VG_(client_envp);
    while (*variable != nullptr && !starts_with(*variable, prefix)) ++variable;
    if (*variable == nullptr) return;
    HChar* const library = *variable + VG_(strlen)(prefix);
    HChar* const separator = VG_(strchr)(library, ':');
    if (separator != nullptr) *separator = '\0';
    const bool is_installed = system_call(SYS_faccessat, AT_FDCWD, library, R_OK) == 0;
    if (separator != nullptr) *separator = ':';
    if (is_installed && (separator != nullptr || !exchange().model.scatter_pages)) return;
    if (separator != nullptr) {
        VG_(memmove)(library, separator + 1, VG_(strlen)(separator));
        return;
    }
    // The auxiliary vector follows the environment on the stack, and must move down with it.
    const UWord* end = client_auxv;
    while (*end != 0) end += 2;
    auto* const gap = reinterpret_cast<UWord*>(variable);
    std::copy<const UWord*>(gap + 1, end + 2, gap);
    --client_auxv;
}

void redirect_log(int file) { log_descriptor = hide_descriptor(file); }

}  // namespace countersign::sim
