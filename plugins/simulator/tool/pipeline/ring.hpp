#pragma once

#include "simulation.hpp"
#include "tool/system/system.hpp"

#include <linux/futex.h>
#include <linux/time_types.h>

namespace countersign::sim {

using BatchChanges = std::array<Change, 128>;

/// Batches on their way to the model's thread. That thread naps when it finds none, so the program's thread makes no
/// system call to wake it.
///
/// When the model lags, the program's thread takes over one of its two stages, which keeps both cores busy. Rather than
/// wait, it runs the first level of all waiting batches. Where the first level alone is more work than all else, it
/// keeps the rest of the model to itself instead.
class Ring {
public:
    static constexpr U32 capacity = 512;

    [[nodiscard]] U32 written() const { return written_.load(std::memory_order_relaxed); }
    /// Room for the next batch's changes. Call `wait_until_done(written() - capacity + 1)` first.
    [[nodiscard]] BatchChanges& next_changes() const { return changes_[written() % capacity]; }

    void push(const Batch& batch) {
        batches_[written() % capacity] = batch;
        written_.store(written() + 1, std::memory_order_release);
        // If this misses the thread falling asleep, the next push or wait wakes it.
        if (asleep_.load(std::memory_order_relaxed) && asleep_.exchange(false)) wake();
        if (keeps_rest_) run_kept_batches();
        if (written() % window_batches == 0) review_sharing();
    }

    /// Waits until the model has run `count` batches. Returns false if its thread seems to have lost its core.
    bool wait_until_done(U32 count) {
        const auto reached = [&] { return written() - known_done_ <= written() - count; };
        if (reached()) return true;
        known_done_ = done_.load(std::memory_order_acquire);
        if (reached()) return true;
        wake();
        bool prompt = keeps_rest_ || help();
        while (!reached()) {
            const std::atomic<U32>& progress = keeps_rest_ ? prepared_ : done_;
            prompt &= spin_until([&] { return progress.load(std::memory_order_acquire) != known_done_; });
            if (keeps_rest_) run_kept_batches();
            known_done_ = done_.load(std::memory_order_acquire);
        }
        return prompt;
    }

    /// Ends the thread in `serve`, which must have no batch left.
    void end_serving() {
        must_end_.store(true);
        while (must_end_.load()) {
            wake();
            system_call(SYS_sched_yield);
        }
    }

    [[noreturn]] void serve() {
        constexpr U32 naps_before_sleep = 10;
        static constexpr __kernel_timespec nap{.tv_sec = 0, .tv_nsec = 200'000};
        for (U32 naps = 0;; ++naps) {
            for (const U32 written = written_.load(std::memory_order_acquire); next_ != written; naps = 0) run(next_++);
            if (written_.load() != next_) continue;
            if (must_end_.load()) {
                must_end_.store(false);
                end_hidden_thread();
            }
            const bool sleep = naps >= naps_before_sleep;
            if (sleep) asleep_.store(true);
            system_call(SYS_futex, &written_, FUTEX_WAIT_PRIVATE, next_, sleep ? nullptr : &nap);
        }
    }

private:
    static constexpr U32 window_batches = 1024;

    void wake() { system_call(SYS_futex, &written_, FUTEX_WAKE_PRIVATE, 1); }

    /// Returns false if it took so long that the other thread cannot have been running.
    template <class Condition>
    static bool spin_until(Condition condition) {
        constexpr U32 patience = 5000;
        U32 spins = 0;
        for (; !condition(); ++spins) {
            for (int i = 0; i < 4; ++i) arch::relax();
            if (spins >= patience / 2) system_call(SYS_sched_yield);
        }
        return spins < patience;
    }

    bool wait_until_prepared(U32 count) {
        return spin_until([&] { return prepared_.load(std::memory_order_acquire) - count <= capacity; });
    }

    FirstLevelResult& shared_result(U32 number) {
        FirstLevelResult*& result = shared_results_[number % capacity];
        if (result == nullptr) result = create<FirstLevelResult>();
        return *result;
    }

    void run(U32 number) {
        const Batch& batch = batches_[number % capacity];
        const bool rest_is_kept = keeps_rest_;
        U32 expected = number;
        const bool claimed = claimed_.compare_exchange_strong(expected, number + 1);
        if (!claimed) wait_until_prepared(number + 1);
        FirstLevelResult& result = claimed && !rest_is_kept ? own_result_ : shared_result(number);
        if (claimed) {
            batch.run_first_level(result);
            prepared_.store(number + 1, std::memory_order_release);
        }
        if (rest_is_kept) return;
        batch.run_rest(result);
        done_.store(number + 1, std::memory_order_release);
    }

    bool help() {
        helped_ = true;
        U32 number = claimed_.exchange(written());
        const bool prompt = wait_until_prepared(number);
        for (; number != written(); ++number) {
            batches_[number % capacity].run_first_level(shared_result(number));
            prepared_.store(number + 1, std::memory_order_release);
        }
        return prompt;
    }

    void run_kept_batches() {
        for (U32 number = done_.load(), end = prepared_.load(std::memory_order_acquire); number != end; ++number) {
            batches_[number % capacity].run_rest(shared_result(number));
            done_.store(number + 1, std::memory_order_release);
        }
    }

    /// Tries keeping the rest whenever the model has lagged, and goes on for as long as the first level still does.
    void review_sharing() {
        constexpr U32 lagging_batches = 16;
        constexpr U32 windows_between_tries = 8;
        const bool keep = keeps_rest_ ? written() - prepared_.load() > lagging_batches
                                      : helped_ && ++windows_since_try_ >= windows_between_tries;
        if (keep != keeps_rest_) {
            wait_until_done(written());
            keeps_rest_ = keep;
            windows_since_try_ = 0;
        }
        helped_ = false;
    }

    Array<Batch> batches_{capacity};
    Array<BatchChanges> changes_{capacity};
    Array<FirstLevelResult*> shared_results_{capacity};
    alignas(128) bool keeps_rest_ = false;  ///< changes only while no batch is waiting
    alignas(128) std::atomic<U32> written_ = 0;
    alignas(128) std::atomic<bool> asleep_ = false;
    std::atomic<bool> must_end_ = false;
    U32 known_done_ = 0;
    bool helped_ = false;
    U32 windows_since_try_ = 6;
    /// Batches whose first level one of the threads has taken on, and those whose first level is finished.
    alignas(128) std::atomic<U32> claimed_ = 0;
    std::atomic<U32> prepared_ = 0;
    alignas(128) std::atomic<U32> done_ = 0;
    alignas(128) U32 next_ = 0;
    FirstLevelResult own_result_;
};

}  // namespace countersign::sim
