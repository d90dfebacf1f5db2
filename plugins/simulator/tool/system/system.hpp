#pragma once

// The kernel, without a C library. Unlike Valgrind's own services, these may be used from the model's thread.

#include "exchange.hpp"
#include "tool/arch/arch.hpp"
#include "valgrind_api.hpp"

#include <linux/fcntl.h>
#include <sys/syscall.h>

#include <atomic>
#include <type_traits>

namespace countersign::sim {

/// Returns the result, or minus the error number.
template <class... Arguments>
long system_call(long number, Arguments... arguments) {
    [[maybe_unused]] const auto word = []<class T>(T value) {
        if constexpr (std::is_pointer_v<T>)
            return reinterpret_cast<long>(value);
        else
            return static_cast<long>(value);
    };
    return arch::system_call(number, {word(arguments)...});
}

/// The program and the tool share one address space.
template <class T>
T* pointer_to(U64 address) {
    return reinterpret_cast<T*>(address);
}

/// Unlike the rest, only for the program's threads.
inline bool is_readable(U64 address, SizeT bytes) {
    return VG_(am_is_valid_for_client)(address, bytes, VKI_PROT_READ) != False;
}
/// As `ulimit -s` stands now.
inline U64 stack_limit_bytes() {
    vki_rlimit limit{};
    system_call(SYS_prlimit64, 0, VKI_RLIMIT_STACK, 0, &limit);
    return limit.rlim_cur;
}
inline bool may_access(const char* path, int mode) { return system_call(SYS_faccessat, AT_FDCWD, path, mode) == 0; }
inline bool is_writable(U64 address, SizeT bytes) {
    return VG_(am_is_valid_for_client)(address, bytes, VKI_PROT_WRITE) != False;
}
/// The program's string at this address, or null if there is none.
inline const char* text_at(U64 address) { return is_readable(address, 1) ? pointer_to<const char>(address) : nullptr; }
/// What follows `prefix` in `text`, or null if it does not begin so.
inline const char* after_prefix(const char* text, const char* prefix) {
    return VG_(strncmp)(text, prefix, VG_(strlen)(prefix)) == 0 ? text + VG_(strlen)(prefix) : nullptr;
}

using CpuSet = std::array<U64, 128>;
/// Thread 0 is the calling one.
CpuSet allowed_cpus(long thread = 0);
U64 allowed_cpu_count();

/// Starts a thread that Valgrind does not know of and that takes no signals. There is one at most. Returns its id, or a
/// negative number.
long start_hidden_thread(void (*body)());
/// Called by that thread.
[[noreturn]] void end_hidden_thread();
/// Returns once the kernel no longer counts it among the process's threads. Not for the first, which it always does.
void wait_for_end_of(long thread);

inline constexpr const char* run_folder_option = "--run-folder=";
/// Maps the run's shared file. Once the run is over there is none, and a private one stands in.
void open_exchange(const char* folder);
Exchange& exchange();
/// Whether counts are kept by site, object and path.
inline bool is_recording() { return exchange().attributed != 0; }
/// Whether countersign still waits for results.
bool run_is_open();
const char* run_folder();
/// Opens a file in that folder.
int open_in_run_folder(const char* name, int flags);

/// Returns the total before.
inline U64 add_shared(U64& total, U64 amount) {
    return std::atomic_ref{total}.fetch_add(amount, std::memory_order_relaxed);
}
inline void set_text(std::span<char> target, const char* text) { VG_(strncpy)(target.data(), text, target.size() - 1); }

/// Ends the process, leaving the reason for countersign to report.
[[noreturn]] void fail(const char* reason, const char* remedy);

}  // namespace countersign::sim
