// Hands the turn from one host thread to the next.

#include "turns.hpp"

#include <linux/futex.h>
#include <linux/sched.h>
#include <linux/time_types.h>

#include <cerrno>
#include <ctime>

namespace countersign::sim {
namespace {

constexpr U64 nanoseconds_a_second = 1'000'000'000;

class RealHost final : public Scheduler::Host {
public:
    [[nodiscard]] U64 now() const override { return read_clock(CLOCK_MONOTONIC); }
    [[nodiscard]] bool has_news_for(const Task& spinner) const override {
        return static_cast<const ScheduledThread&>(spinner).watch.has_changed();
    }
};

struct Turns {
    Turns(ThreadId first, Moment clock) : scheduler{host, add_thread(first, system_call(SYS_gettid))} {
        threads[first].clock = clock;
        threads[first].has_turn = 1;
    }

    ScheduledThread& add_thread(ThreadId id, long host_id) {
        ++living;
        return *(by_host_id[static_cast<U64>(host_id)] = new (&threads[id]) ScheduledThread{{}, id, host_id});
    }

    Array<ScheduledThread> threads{max_threads + 1};
    HashMap<ScheduledThread*> by_host_id;
    U32 living = 0;
    bool had_threads = false;
    ThreadId expected = VG_INVALID_THREADID;
    std::atomic<U32> admissions = 0;
    /// A thread that is ending with robust mutexes. The kernel must read its memory before another thread reuses that.
    long ending_owner = 0;
    /// 1 if it is held, and 2 if a thread may be waiting too.
    std::atomic<U32> lock = 0;
    RealHost host;
    Scheduler scheduler;
};
constinit Turns* turns = nullptr;

void call_on(Task* next) {
    if (next == nullptr) return;
    // In one step, since a wake that came late would end the thread's next wait.
    const auto* const word = &static_cast<ScheduledThread*>(next)->has_turn;
    system_call(SYS_futex, word, FUTEX_WAKE_OP | FUTEX_PRIVATE_FLAG, 1, 0, word,
                FUTEX_OP(FUTEX_OP_SET, 1, FUTEX_OP_CMP_LT, 0));
}

/// The kernel would wake it on an idle core, which takes several times as long, or on the model's.
void hold_to_this_cpu(ScheduledThread& next) {
    const CpuSet allowed = allowed_cpus(next.host_id);
    CpuSet only{};
    unsigned cpu = 0;
    system_call(SYS_getcpu, &cpu, 0, 0);
    const U64 bit = U64{1} << cpu % 64;
    if (cpu / 64 >= only.size() || (allowed[cpu / 64] & bit) == 0) return;
    only[cpu / 64] = bit;
    if (std::ranges::mismatch(only, allowed).in1 != only.end() &&
        system_call(SYS_sched_setaffinity, next.host_id, sizeof only, only.data()) == 0)
        next.allowed_cpus = allowed;
}

/// A new thread may get here before its parent has learnt its id.
ScheduledThread& calling_thread() {
    const auto host_id = static_cast<U64>(system_call(SYS_gettid));
    for (;;) {
        const U32 admissions = turns->admissions.load();
        if (const HeldScheduler held; ScheduledThread* const known = turns->by_host_id[host_id]) return *known;
        system_call(SYS_futex, &turns->admissions, FUTEX_WAIT_PRIVATE, admissions, 0);
    }
}

bool has_timed_out(const ScheduledThread& thread) {
    const auto result = static_cast<long>(arch::system_call_result_of(registers_of(thread.id)));
    return result == (thread.call == ScheduledThread::Call::sleep ? 0 : -ETIMEDOUT);
}

bool holds_robust_mutex() {
    U64 head = 0;
    std::size_t bytes = 0;
    system_call(SYS_get_robust_list, 0, &head, &bytes);
    return is_readable(head, sizeof(U64)) && *pointer_to<U64>(head) != head;
}

void sleep_until(U64 nanoseconds) {
    const __kernel_timespec end{static_cast<long>(nanoseconds / nanoseconds_a_second),
                                static_cast<long>(nanoseconds % nanoseconds_a_second)};
    system_call(SYS_clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, &end, 0);
}

}  // namespace

HeldScheduler::HeldScheduler() {
    if (U32 free = 0; turns->lock.compare_exchange_strong(free, 1)) return;
    while (turns->lock.exchange(2) != 0) system_call(SYS_futex, &turns->lock, FUTEX_WAIT_PRIVATE, 2, 0);
}

HeldScheduler::~HeldScheduler() {
    if (turns->lock.exchange(0) == 2) system_call(SYS_futex, &turns->lock, FUTEX_WAKE_PRIVATE, 1);
}

Scheduler* HeldScheduler::operator->() const { return &turns->scheduler; }

U64 read_clock(long clock) {
    __kernel_timespec now{};
    system_call(SYS_clock_gettime, clock, &now);
    return static_cast<U64>(now.tv_sec) * nanoseconds_a_second + static_cast<U64>(now.tv_nsec);
}

ScheduledThread& running_thread() { return *static_cast<ScheduledThread*>(turns->scheduler.running()); }

bool has_threads() { return turns->living > 1; }
Moment thread_clock() { return running_thread().clock; }
void advance_clock(U64 steps) { turns->scheduler.advance(steps); }
bool turn_is_over() { return has_threads() && turns->scheduler.turn_is_over(); }

void end_turn() { turns->scheduler.end_turn(); }

void rest_until_change(const Watch& watch, U32 naps) {
    running_thread().watch = watch;
    turns->scheduler.spin(naps);
}

void expect_thread(ThreadId child) {
    turns->expected = child;
    turns->had_threads = true;
}

void admit_thread(const UWord* arguments, SysRes result) {
    const ThreadId child = std::exchange(turns->expected, VG_INVALID_THREADID);
    if (child == VG_INVALID_THREADID || sr_isError(result) != False) return;
    {
        const HeldScheduler scheduler;
        ScheduledThread& thread = turns->add_thread(child, static_cast<long>(sr_Res(result)));
        if ((arguments[0] & CLONE_CHILD_CLEARTID) != 0) thread.exit_futex = arguments[arch::clone_child_id_argument];
        scheduler->start(thread);
        ++turns->admissions;
    }
    system_call(SYS_futex, &turns->admissions, FUTEX_WAKE_PRIVATE, max_threads);
}

void forget_running_thread() {
    if (!has_threads()) return;
    const HeldScheduler scheduler;
    turns->by_host_id[static_cast<U64>(running_thread().host_id)] = nullptr;
    --turns->living;
    if (holds_robust_mutex() && running_thread().host_id != system_call(SYS_getpid))
        turns->ending_owner = running_thread().host_id;
    scheduler->end();
}

// Valgrind's hooks.

void start_turns() {
    const bool is_fork = turns != nullptr;
    const ThreadId first = is_fork ? running_thread().id : 1;
    const Moment clock = is_fork ? thread_clock() : 0;
    const U64 exit_futex = is_fork ? running_thread().exit_futex : 0;
    if (is_fork) destroy(turns);
    turns = create<Turns>(first, clock);
    running_thread().exit_futex = exit_futex;
}

void await_turn() {
    if (!turns->had_threads) return;
    ScheduledThread& thread = calling_thread();
    const bool was_in_kernel = std::exchange(thread.is_in_kernel, false);
    if (was_in_kernel && thread.has_turn.load() == 0) {
        Task* next = nullptr;
        if (const HeldScheduler scheduler;
            scheduler->arrive(thread, has_timed_out(thread)) && scheduler->running() == nullptr)
            next = scheduler->choose();
        call_on(next);
    }
    while (thread.has_turn.load() == 0) system_call(SYS_futex, &thread.has_turn, FUTEX_WAIT_PRIVATE, 0, 0);
    if (const std::optional<CpuSet> own = std::exchange(thread.allowed_cpus, std::nullopt))
        system_call(SYS_sched_setaffinity, 0, sizeof(CpuSet), own->data());
    if (turns->ending_owner != 0) wait_for_end_of(std::exchange(turns->ending_owner, 0));
    if (was_in_kernel && thread.ends_by_timeout && read_clock(CLOCK_MONOTONIC) < thread.timeout.real_end)
        sleep_until(thread.timeout.real_end);
    thread.ends_by_timeout = false;
}

void offer_turn() {
    if (!turns->had_threads) return;
    ScheduledThread& thread = running_thread();
    if (!turns->scheduler.turn_is_over() || (thread.is_in_kernel && thread.call == ScheduledThread::Call::brief))
        return;
    Task* next = nullptr;
    {
        const HeldScheduler scheduler;
        next = scheduler->choose();
        if (next == &thread) return;
        thread.has_turn = 0;
    }
    if (next != nullptr) hold_to_this_cpu(*static_cast<ScheduledThread*>(next));
    call_on(next);
}

int host_thread_with_turn() {
    return turns->scheduler.running() != nullptr ? static_cast<int>(running_thread().host_id) : 0;
}

void give_way() { held_scheduler()->give_way(); }

void before_ending_threads() { held_scheduler()->release_all(); }

}  // namespace countersign::sim
