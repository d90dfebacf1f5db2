// Starts each program as the kernel would have.

#include "private_symbols.hpp"
#include "tool/system/elf_file.hpp"

namespace countersign::sim {

extern Int executable_descriptor asm(INTERNAL(vgPlain_cl_exec_fd));

namespace {

constinit const HChar* requested_argv0 = nullptr;
constinit const HChar* loaded_path = nullptr;
constexpr const HChar* argv0_option = "--argv0=";
constexpr const HChar* executable_option = "--executable=";
using LongOption = std::array<HChar, VKI_PATH_MAX + 16>;

/// Removes an option from those that Valgrind reads and passes on at an exec. Returns its value, or null.
const HChar* take_option(const HChar* name) {
    for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_valgrind)); ++i) {
        const HChar* value = after_prefix(*static_cast<HChar**>(VG_(indexXA)(VG_(args_for_valgrind), i)), name);
        if (value == nullptr) continue;
        VG_(removeIndexXA)(VG_(args_for_valgrind), i);
        return value;
    }
    return nullptr;
}

void add_option(LongOption& storage, const HChar* name, const HChar* value) {
    const HChar* const option = storage.data();
    VG_(snprintf)(storage.data(), static_cast<Int>(storage.size()), "%s%s", name, value);
    VG_(addToXA)(VG_(args_for_valgrind), static_cast<const void*>(&option));
}

}  // namespace

WRAP(vgPlain_split_up_argv, void, Int count, HChar** arguments) {
    ORIGINAL(vgPlain_split_up_argv)(count, arguments);
    requested_argv0 = take_option(argv0_option);
    if (const HChar* executable = take_option(executable_option))
        VG_(args_the_exename) = VG_(strdup)("executable", executable);
}

WRAP(vgPlain_do_exec, Int, const HChar* path, void* image) {
    const Int error = ORIGINAL(vgPlain_do_exec)(path, image);
    // A script is passed to its interpreter by its path, whatever `argv[0]` was.
    if (requested_argv0 == nullptr || !ElfFile{path}.is_elf()) return error;
    loaded_path = VG_(strdup)("executable", path);
    VG_(args_the_exename) = VG_(strdup)("argv0", requested_argv0);
    return error;
}

// Later Valgrinds look the program up by its name again, to answer for /proc/self/exe.
WRAP(vgPlain_find_executable, const HChar*, const HChar* name) {
    return loaded_path != nullptr && name == VG_(args_the_exename) ? loaded_path
                                                                   : ORIGINAL(vgPlain_find_executable)(name);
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

WRAP(vgPlain_should_we_trace_this_child, Bool, const HChar* path, const HChar** /*arguments*/) {
    return can_simulate(path) ? True : False;
}

// Valgrind throws away the signals that are pending at an exec. A request to end must stay pending.
WRAP(vgPlain_sigtimedwait_zero, Int, const vki_sigset_t* wanted, vki_siginfo_t* taken) {
    if (!is_in_exec()) return ORIGINAL(vgPlain_sigtimedwait_zero)(wanted, taken);
    vki_sigset_t others = *wanted;
    for (const int signal : {VKI_SIGHUP, VKI_SIGINT, VKI_SIGQUIT, VKI_SIGTERM}) others.sig[0] &= ~(1UL << (signal - 1));
    return ORIGINAL(vgPlain_sigtimedwait_zero)(&others, taken);
}

}  // namespace countersign::sim
