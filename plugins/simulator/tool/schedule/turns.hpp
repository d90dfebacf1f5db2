#pragma once

// For this folder alone.

#include "schedule.hpp"
#include "spins.hpp"

namespace countersign::sim {

struct ScheduledThread : Task {
    ThreadId id = 0;
    long host_id = 0;
    U64 exit_futex = 0;  ///< the word to clear and wake as it ends
    /// 1 while it is this thread's turn. It sleeps on this, also in place of a futex of the program's.
    std::atomic<U32> has_turn = 0;

    enum class Call : U8 { none, brief, futex_wait, sleep, other };
    Call call = Call::none;  ///< that may block, until it has its result
    bool is_in_kernel = false;

    struct {
        long clock;
        U64 nanoseconds;
        U64 steps;  ///< the thread's, at the time
    } last_reading{.clock = -1};
    Watch watch;
    /// Its own, while it is held to one CPU for the moment of waking.
    std::optional<CpuSet> allowed_cpus;
};

ScheduledThread& running_thread();
void forget_running_thread();
/// It goes on if its clock is still the lowest.
void end_turn();

/// Keeps threads that come back from the kernel away from the scheduler.
class HeldScheduler {
public:
    HeldScheduler();
    HeldScheduler(const HeldScheduler&) = delete;
    HeldScheduler& operator=(const HeldScheduler&) = delete;
    ~HeldScheduler();

    Scheduler* operator->() const;
};
inline HeldScheduler held_scheduler() { return {}; }

/// In nanoseconds.
U64 read_clock(long clock);
/// Whether the call ends without the help of another thread.
bool is_brief(const SystemCall& call);

}  // namespace countersign::sim
