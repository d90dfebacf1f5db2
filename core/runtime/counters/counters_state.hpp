#pragma once

#include <countersign/counters.hpp>
#include "read_result.hpp"

#include <array>

namespace countersign {

/// What is behind `Counters`: it adds up the stretches from a start or a read to the next read.
class CountersState {
public:
    /// Throws Error unless all of `events` can be counted.
    CountersState(const std::vector<std::string>& events, const CountersOptions& options);
    /// Null for counters that were moved from.
    [[nodiscard]] static CountersState* of(const Counters& counters) { return counters.state_.get(); }
    /// Call once `counters` leads here.
    void calibrate(const Counters& counters);

    /// Null before the first read.
    [[nodiscard]] const ReadResult* last_result() const {
        return reads_ == 0 ? nullptr : results_[(reads_ - 1) % results_.size()].get();
    }
    [[nodiscard]] std::string_view backend() const { return backend_plan_->backend; }

private:
    friend int do_counters(int action, const void* subject) noexcept;

    /// Forgets the stretches so far, and moves to the calling thread.
    void clear();
    void start() noexcept;
    /// Records the counts so far, and gives them to `taker` if there is one. Usually that has a fixed cost, and the
    /// next stretch runs from the same snapshot. False if it had to allocate or a value may be missing: `start` must
    /// follow.
    [[nodiscard]] bool take_result(const Counters* taker) noexcept;
    /// Replaces `result`, and records the fault if there is one.
    [[gnu::noinline]] void prepare_unusual(std::shared_ptr<ReadResult>& result) const;
    [[gnu::noinline]] void restart() noexcept;
    void open();
    [[nodiscard]] bool may_read() const noexcept;

    std::shared_ptr<const BackendPlan> backend_plan_;
    Coverage coverage_;
    std::shared_ptr<CounterSource> source_;
    /// The thread that `source_` counts, and its process.
    std::uint64_t owner_ = 0;
    pid_t process_ = 0;

    std::vector<Tally> start_;
    std::vector<Tally> now_;
    std::vector<Tally> totals_;
    /// What an empty stretch counts: from a start, from a read in C, and from a read in C++.
    std::vector<double> start_costs_;
    std::vector<double> read_costs_;
    std::vector<double> take_costs_;
    /// Their sum over the stretches so far, the running one included.
    std::vector<double> costs_;
    /// Used in turn, and replaced only while the program still holds one.
    std::array<std::shared_ptr<ReadResult>, 4> results_;
    std::size_t reads_ = 0;
    std::uint32_t epoch_ = 0;
    enum class Fault : std::uint8_t { none, lost, other_thread } fault_ = Fault::none;
};

/// Chooses the backend for a `Counters` object and plans its events, or throws Error.
[[nodiscard]] std::shared_ptr<const BackendPlan> plan_counters(const std::vector<std::string>& events,
                                                               const CountersOptions& options);

/// What `countersign_read` returns for the last read of `counters`. It sets the message of `countersign_error`.
int status_of_read(const Counters* counters) noexcept;

}  // namespace countersign
