// Only the thread that holds Valgrind's lock runs. This lets the tool choose which that is.

#include "private_symbols.hpp"

namespace countersign::sim {

/// Laid out like Valgrind's `sched_lock_ops`.
struct LockOperations {
    const char* (*name)();
    void* (*create)();
    void (*destroy)(void*);
    int (*owner)(void*);
    void (*acquire)(void*);
    void (*release)(void*);
};

extern const LockOperations fair_lock asm(REPLACED(vgModuleLocal_linux_ticket_lock_ops));
constinit const LockOperations fair_lock{
    [] { return "virtual time"; },
    []() -> void* {
        static constinit char any_address = 0;
        start_turns();
        return &any_address;
    },
    [](void* /*lock*/) {},
    [](void* /*lock*/) { return host_thread_with_turn(); },
    [](void* /*lock*/) { await_turn(); },
    [](void* /*lock*/) { offer_turn(); },
};

WRAP(vgPlain_vg_yield, void, void) {
    give_way();
    ORIGINAL(vgPlain_vg_yield)();
}

WRAP(vgPlain_nuke_all_threads_except, void, ThreadId survivor, UInt reason) {
    before_ending_threads();
    ORIGINAL(vgPlain_nuke_all_threads_except)(survivor, reason);
}

}  // namespace countersign::sim
