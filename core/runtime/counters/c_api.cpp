// Counters for C: every exception ends here, as a message for countersign_error.

#include <countersign/counters.hpp>
#include "counters_state.hpp"
#include "runtime/unseen.hpp"
#include "support/text.hpp"

#include <limits>

struct countersign_counters : countersign::Counters {
    using Counters::Counters;
};

namespace countersign {
namespace {

thread_local std::string last_error;

const ReadResult& last_result_of(const Counters* counters) {
    if (counters == nullptr) throw Error{"the counters are NULL", "check what countersign_open returned"};
    const ReadResult* result = CountersState::of(*counters)->last_result();
    if (result == nullptr) throw Error{"the counters have not been read", "call countersign_read first"};
    return *result;
}

void require_available(const EventValue& value) {
    if (!value.value) throw Error{"'" + value.event + "' is unavailable: " + value.reason, value.remedy};
}

EventValue last_value(const countersign_counters* counters, const char* event) {
    EventValue value = last_result_of(counters).value_named(event == nullptr ? "" : event);
    require_available(value);
    return value;
}

template <class Result, class Attempt>
Result or_else(Result failure, const Attempt& attempt) noexcept {
    try {
        return attempt();
    } catch (const std::exception& error) {
        last_error = error.what();
        return failure;
    }
}

}  // namespace

int status_of_read(const Counters* counters) noexcept {
    return or_else(-1, [&] {
        const ReadResult& result = last_result_of(counters);
        for (const PlannedEvent* event : result.events) require_available(result.value(*event));
        return 0;
    });
}

// Inside a namespace, these do not take their visibility from the header.
extern "C" {

COUNTERSIGN_API countersign_counters* countersign_open(const char* events, const char* backend, int flags) noexcept {
    return or_else<countersign_counters*>(nullptr, [&] {
        if ((flags & ~(COUNTERSIGN_WHOLE_PROCESS | COUNTERSIGN_WITH_KERNEL)) != 0)
            throw Error{"unknown flags", "use 0, COUNTERSIGN_WHOLE_PROCESS or COUNTERSIGN_WITH_KERNEL"};
        CountersOptions options{.backend = backend == nullptr ? "" : backend};
        if ((flags & COUNTERSIGN_WHOLE_PROCESS) != 0) options.coverage = Coverage::process;
        if ((flags & COUNTERSIGN_WITH_KERNEL) != 0) options.privilege = Privilege::user_and_kernel;
        return std::make_unique<countersign_counters>(split(events == nullptr ? "" : events, ','), options).release();
    });
}

COUNTERSIGN_UNSEEN COUNTERSIGN_API double countersign_value(const countersign_counters* counters,
                                                            const char* event) noexcept {
    const simulation::Paused paused;
    return or_else(std::numeric_limits<double>::quiet_NaN(), [&] { return *last_value(counters, event).value; });
}

COUNTERSIGN_UNSEEN COUNTERSIGN_API const char* countersign_quality(const countersign_counters* counters,
                                                                   const char* event) noexcept {
    const simulation::Paused paused;
    const Quality quality = or_else(Quality::unavailable, [&] { return last_value(counters, event).quality; });
    return name_of(quality).data();  // NOLINT(bugprone-suspicious-stringview-data-usage): it views a whole literal
}

COUNTERSIGN_UNSEEN COUNTERSIGN_API void countersign_close(countersign_counters* counters) noexcept {
    const simulation::Paused paused;
    delete counters;
}

COUNTERSIGN_API const char* countersign_error() noexcept { return last_error.c_str(); }
}

}  // namespace countersign
