#pragma once

#include "support/simulator_requests.hpp"

#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#endif

#include <string_view>

/// Marks a function whose own instructions the simulator never counts. It must pause before it calls anything.
#define COUNTERSIGN_UNSEEN [[gnu::section("countersign_unseen"), gnu::noinline]]

namespace countersign::simulation {

#ifdef RUNNING_ON_VALGRIND
[[gnu::always_inline]] inline bool under_valgrind() { return RUNNING_ON_VALGRIND != 0; }
[[gnu::always_inline]] inline void send(std::uintptr_t request, const void* start = nullptr, std::uintptr_t bytes = 0) {
    VALGRIND_DO_CLIENT_REQUEST_STMT(request, start, bytes, 0, 0, 0);
}
inline void send_region(std::string_view name, bool begins, bool covers_process) {
    VALGRIND_DO_CLIENT_REQUEST_STMT(region_request, name.data(), name.size(), begins, covers_process, 0);
}
/// Null outside the simulator.
inline const char* run_folder() {
    return reinterpret_cast<const char*>(VALGRIND_DO_CLIENT_REQUEST_EXPR(0, run_folder_request, 0, 0, 0, 0, 0));
}
#else
inline const char* run_folder() { return nullptr; }
// Without Valgrind's header the simulator is not built either.
inline bool under_valgrind() { return false; }
inline void send(std::uintptr_t /*request*/, const void* /*start*/ = nullptr, std::uintptr_t /*bytes*/ = 0) {}
inline void send_region(std::string_view /*name*/, bool /*begins*/, bool /*covers_process*/) {}
#endif

/// Keeps all that the thread does in a scope out of the simulation.
class Paused {
public:
    [[gnu::always_inline]] Paused() { send(pause_request); }
    Paused(const Paused&) = delete;
    Paused& operator=(const Paused&) = delete;
    [[gnu::always_inline]] ~Paused() { send(resume_request); }
};

/// Lifts one `Paused` for a scope.
class Resumed {
public:
    [[gnu::always_inline]] Resumed() { send(resume_request); }
    Resumed(const Resumed&) = delete;
    Resumed& operator=(const Resumed&) = delete;
    [[gnu::always_inline]] ~Resumed() { send(pause_request); }
};

}  // namespace countersign::simulation
