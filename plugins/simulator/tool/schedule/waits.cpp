// Futexes and sleeps. The scheduler decides who wakes and when, but a thread still waits in the kernel, by Valgrind's
// usual way, so that signals reach it as they would.

#include "turns.hpp"

#include <linux/futex.h>
#include <linux/mman.h>
#include <linux/time_types.h>

#include <cerrno>
#include <ctime>

namespace countersign::sim {
namespace {

using Call = ScheduledThread::Call;

constexpr U32 all_bits = FUTEX_BITSET_MATCH_ANY;
constexpr U32 everyone = max_threads;
constexpr long futex_wake_call = 454;

struct Range {
    U64 start;
    U64 size;
};
/// Where other processes may wake a futex. One that is unmapped stays listed, which only leaves more to the kernel.
constinit List<Range>* shared_mappings = nullptr;

void note_shared_mapping(Range added) {
    if (shared_mappings == nullptr) shared_mappings = create<List<Range>>();
    const auto same = std::ranges::find(*shared_mappings, added.start, &Range::start);
    if (same == shared_mappings->end()) return shared_mappings->push(added);
    same->size = std::max(same->size, added.size);
}

bool is_shared(U64 address) {
    return shared_mappings != nullptr &&
           std::ranges::any_of(*shared_mappings, [&](Range range) { return address - range.start < range.size; });
}

struct FutexCall {
    explicit FutexCall(const SystemCall& call)
        : word{call.arguments[0]},
          flags{static_cast<U32>(call.arguments[1])},
          command{flags & static_cast<U32>(FUTEX_CMD_MASK)},
          value{static_cast<U32>(call.arguments[2])},
          bits{command == FUTEX_WAIT_BITSET || command == FUTEX_WAKE_BITSET ? static_cast<U32>(call.arguments[5])
                                                                            : all_bits} {}

    /// Whether it is a wait that only this process's threads can end.
    [[nodiscard]] bool is_own_wait() const {
        if ((command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) || word % sizeof(U32) != 0 || bits == 0 ||
            !is_readable(word, sizeof(U32)))
            return false;
        // The kernel wakes a robust mutex if its owner dies.
        const bool may_be_robust = (value & FUTEX_WAITERS) != 0 && (value & FUTEX_TID_MASK) != 0;
        return (flags & FUTEX_PRIVATE_FLAG) != 0 || (!may_be_robust && !is_shared(word));
    }

    U64 word;
    U32 flags;
    U32 command;
    U32 value;
    U32 bits;
};

long ask_kernel(const SystemCall& call) {
    return arch::system_call(call.number, std::bit_cast<std::array<long, 6>>(call.arguments));
}

std::optional<U64> nanoseconds_at(U64 address) {
    if (!is_readable(address, sizeof(__kernel_timespec))) return std::nullopt;
    const auto [seconds, rest] = *pointer_to<__kernel_timespec>(address);
    if (seconds < 0 || rest < 0 || rest >= 1'000'000'000) return std::nullopt;
    constexpr long long far_future = 9'000'000'000;
    return static_cast<U64>(std::min(seconds, far_future) * 1'000'000'000 + rest);
}

/// Nothing if the time is not valid, so that the kernel says so.
std::optional<Timeout> timeout_at(U64 address, std::optional<long> absolute_on) {
    const std::optional<U64> given = nanoseconds_at(address);
    if (!given) return std::nullopt;
    constexpr U64 longest = U64{1} << 56;
    const auto from = [&](U64 now) { return std::min(*given - std::min(*given, now), longest); };
    const U64 really = from(absolute_on ? read_clock(*absolute_on) : 0);
    Timeout timeout{really, read_clock(CLOCK_MONOTONIC) + really};
    // A program adds its timeout to a time that it has just read. How long ago that really was depends on the host.
    constexpr U64 just_now = 8192;
    const ScheduledThread& thread = running_thread();
    if (thread.last_reading.clock == absolute_on && thread.steps - thread.last_reading.steps < just_now)
        timeout.nanoseconds = from(thread.last_reading.nanoseconds);
    return timeout;
}

bool begin_futex_wait(SystemCall& call) {
    const FutexCall futex{call};
    if (!futex.is_own_wait()) return false;
    const long clock = (futex.flags & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    const U64 limit = call.arguments[3];
    const std::optional<Timeout> timeout =
        timeout_at(limit, futex.command == FUTEX_WAIT_BITSET ? std::optional{clock} : std::nullopt);
    if (limit != 0 && !timeout) return false;
    held_scheduler()->wait(futex.word, futex.bits, timeout);
    call.arguments[0] = reinterpret_cast<U64>(&running_thread().has_turn);
    call.arguments[1] |= FUTEX_PRIVATE_FLAG;
    call.arguments[2] = 0;
    return true;
}

bool begin_sleep(const SystemCall& call) {
    const auto& [first, flags, time, rest, fifth, sixth] = call.arguments;
    const long clock = static_cast<int>(first);
    std::optional<Timeout> timeout;
    if (call.number == SYS_nanosleep) timeout = timeout_at(first, std::nullopt);
    if (call.number == SYS_clock_nanosleep && (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC))
        timeout = timeout_at(time, (flags & TIMER_ABSTIME) != 0 ? std::optional{clock} : std::nullopt);
    if (timeout) held_scheduler()->wait(0, 0, timeout);
    return timeout.has_value();
}

long wake(SystemCall call, const FutexCall& futex) {
    // The kernel wakes one even if it is asked for none.
    const auto most = static_cast<U32>(std::max(static_cast<int>(futex.value), 1));
    const U32 woken = held_scheduler()->wake(futex.word, futex.bits, most);
    if (woken == most) return woken;
    call.arguments[2] = most - woken;
    return woken + ask_kernel(call);
}

}  // namespace

std::optional<long> answer_futex_call(const SystemCall& call) {
    if (!has_threads() || (call.number != SYS_futex && call.number != futex_wake_call)) return std::nullopt;
    const FutexCall futex{call};
    // The rarer ways to wake end every wait that they might concern, which a futex is allowed to.
    const auto wake_all = [&](std::initializer_list<U64> words) {
        const long result = ask_kernel(call);
        for (const U64 word : words)
            if (result >= 0) held_scheduler()->wake(word, all_bits, everyone);
        return result;
    };
    if (call.number == futex_wake_call) return wake_all({futex.word});
    switch (futex.command) {
        case FUTEX_WAKE:
        case FUTEX_WAKE_BITSET:
            return wake(call, futex);
        case FUTEX_REQUEUE:
        case FUTEX_CMP_REQUEUE:
            return wake_all({futex.word});
        case FUTEX_WAKE_OP:
            return wake_all({futex.word, call.arguments[4]});
        default:
            if (futex.is_own_wait() && *pointer_to<U32>(futex.word) != futex.value) return -EAGAIN;
            return std::nullopt;
    }
}

void note_for_waits(UInt number, const UWord* arguments, U64 result) {
    ScheduledThread& thread = running_thread();
    if (number == SYS_mmap && (arguments[3] & MAP_SHARED) != 0) note_shared_mapping({result, arguments[1]});
    if (number == SYS_mremap && is_shared(arguments[0])) note_shared_mapping({result, arguments[2]});
    if (number == SYS_shmat) note_shared_mapping({result, VG_(am_find_nsegment)(result)->end + 1 - result});
    if (number == SYS_set_tid_address) thread.exit_futex = arguments[0];
    if (number == SYS_clock_gettime && has_threads())
        thread.last_reading = {static_cast<int>(arguments[0]), nanoseconds_at(arguments[1]).value_or(0), thread.steps};
}

void retire_thread() {
    const U64 word = running_thread().exit_futex;
    // The kernel would do this a moment later, at a time of its own.
    if (has_threads() && word != 0 && is_writable(word, sizeof(U32))) {
        system_call(SYS_set_tid_address, 0);
        *pointer_to<U32>(word) = 0;
        answer_futex_call({SYS_futex, {word, FUTEX_WAKE, 1}});
    }
    forget_running_thread();
}

// Valgrind's hooks.

void before_blocking(SystemCall& call) {
    ScheduledThread& thread = running_thread();
    thread.is_in_kernel = true;
    thread.call = !has_threads() || is_brief(call)                     ? Call::brief
                  : call.number == SYS_futex && begin_futex_wait(call) ? Call::futex_wait
                  : begin_sleep(call)                                  ? Call::sleep
                                                                       : Call::other;
    if (thread.call == Call::other) held_scheduler()->wait(0, 0, std::nullopt);
}

std::optional<long> result_of_wait(long kernels) {
    ScheduledThread& thread = running_thread();
    thread.is_in_kernel = false;
    if (std::exchange(thread.call, Call::none) != Call::futex_wait) return std::nullopt;
    if (thread.was_woken) return 0;
    // Otherwise the word that it waited on only changed for its timeout.
    return kernels == 0 || kernels == -EAGAIN ? std::optional<long>{-ETIMEDOUT} : std::nullopt;
}

}  // namespace countersign::sim
