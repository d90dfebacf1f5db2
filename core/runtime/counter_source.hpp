#pragma once

#include <countersign/plugin.hpp>

#include <ctime>
#include <memory>
#include <string>

namespace countersign {

[[nodiscard]] inline std::uint64_t clock_ns(clockid_t clock) {
    timespec now{};
    ::clock_gettime(clock, &now);
    return static_cast<std::uint64_t>(now.tv_sec * 1'000'000'000 + now.tv_nsec);
}

/// A plan and the backend that counts it.
struct BackendPlan {
    Plugins plugins;
    std::string backend;
    /// Why that backend must not be tried, if it must not.
    std::optional<Obstacle> refusal;
    Plan plan;
};

/// One thread's running totals for a plan. It outlives the loss of its counters, as when the program closes every
/// descriptor: totals are then comparable only within one `epoch`.
class CounterSource {
public:
    CounterSource(std::shared_ptr<const BackendPlan> backend_plan, Coverage coverage);
    ~CounterSource();

    /// Writes one tally per counter; false if the counters are lost or could not be opened.
    [[gnu::always_inline]] bool read(Tally* totals) noexcept {
        if (timed_) totals[backend_counters_].count = clock_ns(CLOCK_MONOTONIC);
        return snapshotter_ && snapshotter_->read({totals, backend_counters_});
    }
    /// Opens the counters afresh, in a new epoch. Once that has failed it is not tried again, as it may be slow.
    bool reopen() noexcept;

    [[nodiscard]] std::uint32_t epoch() const { return epoch_; }
    /// Why `read` fails, or why an epoch ended.
    [[nodiscard]] Obstacle problem() const;
    [[nodiscard]] const Plan& plan() const { return backend_plan_->plan; }
    [[nodiscard]] bool simulates() const { return simulates_; }
    [[nodiscard]] Coverage coverage() const { return coverage_; }

private:
    void close() noexcept;
    [[nodiscard]] Obstacle loss() const { return {snapshotter_->why_lost(), snapshotter_->remedy_for_loss()}; }

    std::unique_ptr<Snapshotter> snapshotter_;
    bool timed_;
    std::size_t backend_counters_;
    std::uint32_t epoch_ = 0;
    bool simulates_ = false;
    Coverage coverage_;
    pid_t process_;
    std::optional<Obstacle> failure_;
    Obstacle last_loss_;
    std::shared_ptr<const BackendPlan> backend_plan_;
};

}  // namespace countersign
