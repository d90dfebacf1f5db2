// The queue in which threads wait for their turn. It replaces Valgrind's fair lock, which wakes a sixteenth of all
// waiting threads at each turn: quadratic time for a program with thousands.

#include "internals.hpp"
#include "tool/system.hpp"

#include <linux/futex.h>

#include <bit>

namespace countersign::sim {
namespace {

class Turns {
public:
    void wait() {
        const U32 ticket = next_ticket_.fetch_add(1);
        std::atomic<U32>& called = called_[ticket % places];
        for (U32 seen = called.load(); seen != ticket; seen = called.load())
            system_call(SYS_futex, &called, FUTEX_WAIT_PRIVATE, seen, 0);
        running_ticket_ = ticket;
        owner_ = static_cast<int>(system_call(SYS_gettid));
    }

    void pass_on() {
        owner_ = 0;
        const U32 ticket = running_ticket_ + 1;
        called_[ticket % places].store(ticket);
        if (next_ticket_.load() != ticket) system_call(SYS_futex, &called_[ticket % places], FUTEX_WAKE_PRIVATE, 1);
    }

    [[nodiscard]] int owner() const { return owner_; }

private:
    /// So no two waiting threads share one, even when the tickets wrap.
    static constexpr U32 places = std::bit_ceil(2 * max_threads);

    std::atomic<U32> next_ticket_;
    U32 running_ticket_;
    int owner_;
    std::array<std::atomic<U32>, places> called_;
};

}  // namespace

/// Laid out like Valgrind's `sched_lock_ops`.
struct LockOperations {
    const char* (*name)();
    void* (*create)();
    void (*destroy)(void*);
    int (*owner)(void*);
    void (*acquire)(void*);
    void (*release)(void*);
};

// It is the only symbol of its object file, so defining it keeps Valgrind's out of the link.
extern const LockOperations fair_lock INTERNAL(vgModuleLocal_linux_ticket_lock_ops);
constinit const LockOperations fair_lock{
    [] { return "turns"; },
    [] { return map_zeroed(sizeof(Turns)); },
    [](void* turns) { unmap(turns, sizeof(Turns)); },
    [](void* turns) { return static_cast<Turns*>(turns)->owner(); },
    [](void* turns) { static_cast<Turns*>(turns)->wait(); },
    [](void* turns) { static_cast<Turns*>(turns)->pass_on(); },
};

}  // namespace countersign::sim
