#include <countersign/counters.hpp>
#include "counters_state.hpp"
#include "runtime/thread_state.hpp"
#include "runtime/unseen.hpp"

namespace countersign {

COUNTERSIGN_UNSEEN Counters::Counters(const std::vector<std::string>& events, const CountersOptions& options) {
    {
        const simulation::Paused paused;
        const CallGuard guard;
        state_ = std::make_unique<CountersState>(events, options);
        state_->calibrate(*this);
    }
    reset();
}

Counters::Counters(Counters&& other) noexcept = default;
Counters& Counters::operator=(Counters&& other) noexcept = default;

COUNTERSIGN_UNSEEN Counters::~Counters() {
    const simulation::Paused paused;
    const CallGuard guard;
    state_.reset();
}

std::string_view Counters::backend() const { return state_ ? state_->backend() : std::string_view{}; }

}  // namespace countersign
