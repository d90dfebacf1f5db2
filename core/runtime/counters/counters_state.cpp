#include "counters_state.hpp"

#include "runtime/calibration.hpp"
#include "runtime/session/session.hpp"
#include "runtime/thread_state.hpp"

#include <unistd.h>

#include <algorithm>

namespace countersign {

CountersState::CountersState(const std::vector<std::string>& events, const CountersOptions& options)
    : backend_plan_{plan_counters(events, options)},
      coverage_{options.coverage},
      start_(backend_plan_->plan.counters.size()),
      now_{start_},
      totals_{start_},
      start_costs_(start_.size()),
      read_costs_{start_costs_},
      take_costs_{start_costs_},
      costs_{start_costs_} {
    open();
    if (!source_->read(now_.data()) && !source_->reopen()) throw Error{source_->problem()};

    ReadResult blank{.backend_plan = backend_plan_,
                     .exact = source_->simulates() ? Quality::simulated : Quality::counted,
                     .totals = totals_,
                     .costs = start_costs_};
    for (const std::string& name : events)
        blank.events.push_back(&*std::ranges::find(backend_plan_->plan.events, name, &PlannedEvent::name));
    for (std::shared_ptr<ReadResult>& result : results_) result = std::make_shared<ReadResult>(blank);
}

void CountersState::open() {
    ThreadState& thread = ThreadState::current();
    const Session* session = Session::current();
    // Any thread may read a whole process's counters, so those cannot be shared with one thread's markers.
    if (coverage_ == Coverage::thread && session != nullptr && session->backend_plan() == backend_plan_) {
        source_ = thread.session_source(coverage_);
    } else {
        source_ = std::make_shared<CounterSource>(backend_plan_, coverage_);
    }
    owner_ = ThreadState::current_identity();
    process_ = ::getpid();
}

void CountersState::calibrate(const Counters& counters) {
    const auto cost_of = [&](CallPattern pattern, int stop) {
        std::vector<double> costs = typical_cost(*source_, [&](std::span<Tally> counted) {
            call_in_pattern(pattern, COUNTERSIGN_DO_RESET, stop, &counters);
            std::ranges::copy(totals_, counted.begin());
            counters.last_read_ = {};
        });
        // The first stretch has its own cost, which is 0 until it has been measured.
        for (std::size_t i = 0; i < costs.size(); ++i) costs[i] = std::max(0.0, costs[i] - start_costs_[i]);
        return costs;
    };
    start_costs_ = cost_of(CallPattern::pair, COUNTERSIGN_DO_READ);
    read_costs_ = cost_of(CallPattern::second_stop, COUNTERSIGN_DO_READ);
    take_costs_ = cost_of(CallPattern::second_stop, COUNTERSIGN_DO_TAKE);
    reads_ = 0;
}

void CountersState::restart() noexcept {
    if (source_->reopen() && source_->read(start_.data())) epoch_ = source_->epoch();
}

void CountersState::prepare_unusual(std::shared_ptr<ReadResult>& result) const {
    // Whoever holds the old one may be reading it in another thread.
    result = std::make_shared<ReadResult>(*result);
    if (fault_ == Fault::none)
        result->fault.reset();
    else if (fault_ == Fault::lost)
        result->fault = source_->problem();
    else
        result->fault = Obstacle{"the counters were read by another thread or process than the one that they count",
                                 "reset them in the thread that reads them, or cover the whole process"};
}

[[gnu::always_inline]] inline bool CountersState::may_read() const noexcept {
    if (owner_ == ThreadState::current_identity()) [[likely]]
        return true;
    return coverage_ == Coverage::process && process_ == ::getpid();
}

[[gnu::always_inline]] inline void CountersState::clear() {
    if (!may_read()) open();
    for (std::size_t i = 0; i < totals_.size(); ++i) {
        totals_[i] = {};
        costs_[i] = 0;
    }
    fault_ = Fault::none;
}

[[gnu::always_inline]] inline void CountersState::start() noexcept {
    if (fault_ != Fault::none) return;
    for (std::size_t i = 0; i < start_.size(); ++i) {
        costs_[i] += start_costs_[i];
        // After a fork this page may be copy-on-write, and its fault must come before the snapshot.
        start_[i] = {};
    }
    epoch_ = source_->epoch();
    if (!source_->read(start_.data())) [[unlikely]]
        restart();
}

[[gnu::always_inline]] inline bool CountersState::take_result(const Counters* taker) noexcept {
    if (!may_read()) [[unlikely]]
        fault_ = Fault::other_thread;
    else if (!source_->read(now_.data()) || epoch_ != source_->epoch()) [[unlikely]]
        fault_ = Fault::lost;

    std::shared_ptr<ReadResult>& result = results_[reads_++ % results_.size()];
    bool usual = fault_ == Fault::none && !result->fault && result.use_count() == 1;
    if (!usual) [[unlikely]]
        prepare_unusual(result);
    // Shared before it is written, which orders the writes after whatever another thread last read from it.
    if (taker != nullptr) taker->last_read_.result_ = result;

    for (std::size_t i = 0; i < totals_.size(); ++i) {
        const Tally& total = result->totals[i] = totals_[i] += now_[i] - start_[i];
        start_[i] = now_[i];
        result->costs[i] = costs_[i];
        if (total.running_ns == 0 && total.enabled_ns != 0) [[unlikely]]
            usual = false;
    }
    if (!usual) return false;
    const std::vector<double>& costs = taker != nullptr ? take_costs_ : read_costs_;
    for (std::size_t i = 0; i < costs.size(); ++i) costs_[i] += costs[i];
    return true;
}

int do_counters(int action, const void* subject) noexcept {
    const CallGuard guard;
    const auto* counters = static_cast<const Counters*>(subject);
    CountersState* state = counters == nullptr ? nullptr : CountersState::of(*counters);
    if (state == nullptr) [[unlikely]]
        return action == COUNTERSIGN_DO_READ ? status_of_read(nullptr) : 0;

    int status = 0;
    if (action == COUNTERSIGN_DO_RESET) {
        state->clear();
    } else {
        if (state->take_result(action == COUNTERSIGN_DO_TAKE ? counters : nullptr)) [[likely]]
            return 0;
        if (action == COUNTERSIGN_DO_READ) status = status_of_read(counters);
    }
    state->start();
    return status;
}

}  // namespace countersign
