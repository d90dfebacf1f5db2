#include <countersign/counters.hpp>
#include "read_result.hpp"
#include "runtime/overhead.hpp"
#include "runtime/unseen.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace countersign {

EventValue ReadResult::value(const PlannedEvent& event) const {
    EventValue value{fault ? Value::missing(*fault) : value_of(event, backend_plan->plan, totals, exact), event.name};
    value.overhead = subtract_overhead(value, event, costs);
    return value;
}

EventValue ReadResult::value_named(std::string_view event) const {
    for (const PlannedEvent* planned : events)
        if (planned->name == event) return value(*planned);
    const std::vector<std::string> names = mapped(events, &PlannedEvent::name);
    throw Error{"there is no reading of '" + printable(event) + "', only of: " + joined(names, ", "),
                "name it when the counters are created"};
}

COUNTERSIGN_UNSEEN Readings::Readings(const Readings& other) noexcept {
    const simulation::Paused paused;
    result_ = other.result_;
}

COUNTERSIGN_UNSEEN Readings::~Readings() {
    const simulation::Paused paused;
    result_.reset();
}

COUNTERSIGN_UNSEEN std::size_t Readings::size() const noexcept {
    const simulation::Paused paused;
    return result_ ? result_->events.size() : 0;
}

COUNTERSIGN_UNSEEN EventValue Readings::at(std::size_t index) const {
    const simulation::Paused paused;
    if (!result_ || index >= result_->events.size())
        throw Error{"there is no reading number " + std::to_string(index), "they are numbered from 0"};
    return result_->value(*result_->events[index]);
}

COUNTERSIGN_UNSEEN EventValue Readings::operator[](std::string_view event) const {
    const simulation::Paused paused;
    if (!result_) throw Error{"these readings are empty", "take them from Counters::read"};
    return result_->value_named(event);
}

}  // namespace countersign
