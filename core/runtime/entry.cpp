// The functions that a program calls around the code that it measures.

#include "entry.hpp"

#include <countersign/countersign.h>
#include "runtime/session/session.hpp"
#include "thread_state.hpp"
#include "unseen.hpp"

// The linker defines these for every section whose name is an identifier.
extern "C" const char __start_countersign_unseen[];
extern "C" const char __stop_countersign_unseen[];

namespace countersign {
namespace {

/// Lower actions do nothing. One comparison with this is all that a marker costs outside `stat`.
int first_live_action = COUNTERSIGN_DO_RESET;
bool maybe_simulated = false;

const struct Startup {
    Startup() noexcept {
        maybe_simulated = simulation::under_valgrind();
        simulation::send(simulation::ignore_code_request, __start_countersign_unseen,
                         reinterpret_cast<std::uintptr_t>(__stop_countersign_unseen) -
                             reinterpret_cast<std::uintptr_t>(__start_countersign_unseen));
        const simulation::Paused paused;
        const int error = errno;
        ThreadState::follow_threads_and_forks();
        Session::join();
        if (Session::current() != nullptr) first_live_action = COUNTERSIGN_DO_BEGIN;
        errno = error;
    }
} startup;

[[gnu::always_inline]] inline int perform(int action, const void* subject, std::size_t name_bytes) {
    return action < COUNTERSIGN_DO_RESET ? do_marker(action, subject, name_bytes) : do_counters(action, subject);
}

COUNTERSIGN_UNSEEN int perform_unseen(int action, const void* subject, std::size_t name_bytes, const void* caller) {
    // The code that calls the end is part of the markers' cost. It is fetched now, or an empty region could miss on it.
    constexpr std::uintptr_t call_sequence_bytes = 32;
    const bool starts = (action & COUNTERSIGN_DO_END) == 0;
    if (starts) simulation::send(simulation::fetch_code_request, caller, call_sequence_bytes);
    const simulation::Paused paused;
    return perform(action, subject, name_bytes);
}

/// Inlined, so that each entry point finds its own caller.
[[gnu::always_inline]] inline int enter(int action, const void* subject, std::size_t name_bytes = c_string) {
    if (action < first_live_action) [[likely]]
        return 0;
    if (maybe_simulated) return perform_unseen(action, subject, name_bytes, __builtin_return_address(0));
    return perform(action, subject, name_bytes);
}

/// Fortran pads its strings with blanks, and passes their lengths last.
[[gnu::always_inline]] inline void enter_from_fortran(int action, const char* name, std::size_t bytes) {
    while (bytes > 0 && (name[bytes - 1] == ' ' || name[bytes - 1] == '\0')) --bytes;
    enter(action, name, bytes);
}

constexpr int begin_process_region = COUNTERSIGN_DO_BEGIN | COUNTERSIGN_DO_PROCESS;
constexpr int end_process_region = COUNTERSIGN_DO_END | COUNTERSIGN_DO_PROCESS;

}  // namespace

// The parentheses keep the header's macros away.
extern "C" {

COUNTERSIGN_UNSEEN COUNTERSIGN_API int countersign_do(int action, const void* subject) noexcept {
    return enter(action, subject);
}

COUNTERSIGN_UNSEEN COUNTERSIGN_API void(countersign_region_begin)(const char* name) noexcept {
    enter(COUNTERSIGN_DO_BEGIN, name);
}
COUNTERSIGN_UNSEEN COUNTERSIGN_API void(countersign_region_end)(const char* name) noexcept {
    enter(COUNTERSIGN_DO_END, name);
}
COUNTERSIGN_UNSEEN COUNTERSIGN_API void(countersign_process_region_begin)(const char* name) noexcept {
    enter(begin_process_region, name);
}
COUNTERSIGN_UNSEEN COUNTERSIGN_API void(countersign_process_region_end)(const char* name) noexcept {
    enter(end_process_region, name);
}
COUNTERSIGN_UNSEEN COUNTERSIGN_API void(countersign_reset)(countersign_counters* counters) noexcept {
    enter(COUNTERSIGN_DO_RESET, counters);
}
COUNTERSIGN_UNSEEN COUNTERSIGN_API int(countersign_read)(countersign_counters* counters) noexcept {
    return enter(COUNTERSIGN_DO_READ, counters);
}

COUNTERSIGN_UNSEEN COUNTERSIGN_API void countersign_region_begin_(const char* name, std::size_t bytes) noexcept {
    enter_from_fortran(COUNTERSIGN_DO_BEGIN, name, bytes);
}
COUNTERSIGN_UNSEEN COUNTERSIGN_API void countersign_region_end_(const char* name, std::size_t bytes) noexcept {
    enter_from_fortran(COUNTERSIGN_DO_END, name, bytes);
}
COUNTERSIGN_UNSEEN COUNTERSIGN_API void countersign_process_region_begin_(const char* name,
                                                                          std::size_t bytes) noexcept {
    enter_from_fortran(begin_process_region, name, bytes);
}
COUNTERSIGN_UNSEEN COUNTERSIGN_API void countersign_process_region_end_(const char* name, std::size_t bytes) noexcept {
    enter_from_fortran(end_process_region, name, bytes);
}
}

}  // namespace countersign
