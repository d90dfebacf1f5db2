#pragma once

#include "entry.hpp"
#include "runtime/regions/region_meter.hpp"

#include <pthread.h>
#include <sys/single_threaded.h>

#include <array>
#include <cerrno>
#include <utility>

namespace countersign {

class ThreadState;
COUNTERSIGN_THREAD_LOCAL inline ThreadState* state_of_thread = nullptr;

/// All that one thread of one process has open. It goes when the thread ends.
class ThreadState {
public:
    /// Call once, before anything else here.
    static void follow_threads_and_forks() noexcept;
    [[nodiscard]] static ThreadState& current() { return state_of_thread != nullptr ? *state_of_thread : create(); }
    /// Tells the calling thread from every other that has run in this process or in those it was forked from.
    /// 0 if it has no state yet.
    [[nodiscard]] static std::uint64_t current_identity() noexcept {
        return state_of_thread == nullptr ? 0 : state_of_thread->identity_;
    }

    /// The counters of the session's plan. Markers and `Counters` share them, since some backends allow only one set.
    const std::shared_ptr<CounterSource>& session_source(Coverage coverage);
    [[nodiscard]] RegionMeter* meter(Coverage coverage) const { return of(coverage).meter.get(); }
    RegionMeter& open_meter(Coverage coverage);

private:
    struct PerCoverage {
        std::shared_ptr<CounterSource> source;
        std::unique_ptr<RegionMeter> meter;
    };

    ThreadState();
    [[gnu::cold]] static ThreadState& create();
    [[nodiscard]] const PerCoverage& of(Coverage coverage) const {
        return per_coverage_[static_cast<std::size_t>(coverage)];
    }
    PerCoverage& of(Coverage coverage) { return per_coverage_[static_cast<std::size_t>(coverage)]; }

    std::array<PerCoverage, 2> per_coverage_;
    std::uint64_t identity_;
    /// The state of the thread that forked this one. Its counters are the parent's, so it is never destroyed.
    const ThreadState* forked_from_;
};

/// Keeps a call into the runtime from changing errno, becoming a cancellation point or leading to a marker.
class CallGuard {
public:
    CallGuard() noexcept {
        // Each change of state is an atomic operation, and a lone thread has no other to cancel it.
        if (__libc_single_threaded == 0) ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
    }
    CallGuard(const CallGuard&) = delete;
    CallGuard& operator=(const CallGuard&) = delete;
    ~CallGuard() {
        if (cancel_state_ == PTHREAD_CANCEL_ENABLE) ::pthread_setcancelstate(cancel_state_, nullptr);
        errno = error_;
        thread_is_busy = was_busy_;
    }

private:
    bool was_busy_ = std::exchange(thread_is_busy, true);
    int error_ = errno;
    int cancel_state_ = PTHREAD_CANCEL_DISABLE;
};

}  // namespace countersign
