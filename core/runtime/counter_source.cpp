#include "counter_source.hpp"

#include "runtime/session/pinned_counters.hpp"
#include "runtime/session/session.hpp"

#include <unistd.h>

namespace countersign {
namespace {

/// For a plan of `elapsed` alone.
class NoCounters final : public Snapshotter {
public:
    bool read(std::span<Tally> /*totals*/) noexcept override { return true; }
};

}  // namespace

CounterSource::CounterSource(std::shared_ptr<const BackendPlan> backend_plan, Coverage coverage)
    : timed_{is_timed(backend_plan->plan)},
      backend_counters_{backend_plan->plan.counters.size() - (timed_ ? 1 : 0)},
      coverage_{coverage},
      process_{::getpid()},
      failure_{backend_plan->refusal},
      backend_plan_{std::move(backend_plan)} {
    reopen();
}

CounterSource::~CounterSource() {
    // A forked child shares its parent's counters, and a backend that closes them may stop them for both.
    if (process_ != ::getpid()) std::ignore = snapshotter_.release();
    close();
}

void CounterSource::close() noexcept {
    if (snapshotter_) note_closing(*snapshotter_);
    snapshotter_.reset();
}

bool CounterSource::reopen() noexcept {
    if (failure_) return false;
    ++epoch_;
    try {
        const std::scoped_lock lock{setup_mutex()};
        if (snapshotter_) last_loss_ = loss();
        close();
        CounterBackend& backend = backend_plan_->plugins.backend(backend_plan_->backend);
        simulates_ = backend.traits().simulates;
        Plan counted = plan();
        if (timed_) {
            counted.counters.pop_back();
            counted.events.pop_back();
        }
        snapshotter_ = counted.counters.empty() ? std::make_unique<NoCounters>() : backend.snapshot(counted, coverage_);
        note_opened(*snapshotter_, *backend_plan_);
        std::vector<Tally> trial(plan().counters.size());
        if (!read(trial.data()))
            throw Error{"backend '" + backend_plan_->backend + "' cannot read the counters it opened"};
    } catch (const Error& error) {
        failure_ = error.obstacle();
    } catch (const std::exception& error) {
        failure_ = Obstacle{error.what()};
    }
    if (failure_) close();
    return !failure_;
}

Obstacle CounterSource::problem() const {
    if (failure_) return *failure_;
    if (Obstacle why = loss(); !why.reason.empty()) return why;
    if (!last_loss_.reason.empty()) return last_loss_;
    return {"the counters were lost while they ran, as happens when a program closes descriptors that it did not open",
            "begin the measurement after that"};
}

}  // namespace countersign
