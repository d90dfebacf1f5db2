// Keeps Valgrind's variables, files and messages out of the program's sight.

#include "private_symbols.hpp"

#include <unistd.h>

#include <algorithm>

namespace countersign::sim {

extern Int log_descriptor asm(INTERNAL(vgPlain_log_output_sink));  // its first member
extern UWord* client_auxv asm(INTERNAL(vgPlain_client_auxv));
extern const HChar* launcher_path asm(INTERNAL(vgPlain_name_of_launcher));
Int hide_descriptor(Int file) asm(INTERNAL(vgPlain_safe_fd));

// Valgrind makes two files at each start. The program's TMPDIR may be relative or missing, so they go to the run's
// folder.
WRAP(vgPlain_getenv, const HChar*, const HChar* name) {
    const bool wanted = VG_(strcmp)(name, "TMPDIR") == 0 && VG_(args_for_valgrind) != nullptr;
    for (Word i = 0; wanted && i < VG_(sizeXA)(VG_(args_for_valgrind)); ++i) {
        const HChar* const option = *static_cast<HChar**>(VG_(indexXA)(VG_(args_for_valgrind), i));
        const HChar* const folder = after_prefix(option, run_folder_option);
        if (folder != nullptr && may_access(folder, W_OK)) return folder;
    }
    return ORIGINAL(vgPlain_getenv)(name);
}

// Called only on exec, to tell Valgrind's launcher where the tools are. This tool is its own launcher.
WRAP(vgPlain_env_setenv, HChar**, HChar*** environment, const HChar* /*name*/, const HChar* /*value*/) {
    return ORIGINAL(vgPlain_env_setenv)(environment, "VALGRIND_LAUNCHER", launcher_path);
}

void restore_environment() {
    constexpr const HChar* prefix = "LD_PRELOAD=";
    HChar** variable = VG_(client_envp);
    while (*variable != nullptr && after_prefix(*variable, prefix) == nullptr) ++variable;
    if (*variable == nullptr) return;
    HChar* const library = *variable + VG_(strlen)(prefix);
    HChar* const separator = VG_(strchr)(library, ':');
    if (separator != nullptr) *separator = '\0';
    const bool is_installed = may_access(library, R_OK);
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
