#pragma once

#include <countersign/plan.hpp>

#include <papi.h>
#include <sys/types.h>

#include <string>
#include <vector>

namespace countersign::papi {

/// What PAPI calls `counter`. A raw or native name carries its privilege level; a preset takes its event set's.
[[nodiscard]] std::string event_name(const Counter& counter);
/// The counters' names, in order and each once: a plan may repeat a counter, and an event set may not.
[[nodiscard]] std::vector<std::string> distinct_names(std::span<const Counter> counters);

/// Initialises the library, once in each process, or throws Error.
void initialise();

/// Owns a PAPI event set. Failures are thrown as Error.
class EventSet {
public:
    explicit EventSet(Privilege privilege);
    EventSet(const EventSet&) = delete;
    EventSet& operator=(const EventSet&) = delete;
    ~EventSet();

    /// Counts `pid` and its descendants rather than this thread, and yields the PMU to their own counters.
    void attach(pid_t pid) const;
    void add(const std::string& name);
    /// Like `add`, but false if the event does not fit the PMU beside those already added.
    bool add_if_it_fits(const std::string& name);
    void start() const;
    /// Fills `counts`. Inline, as every return after the system call is mispredicted.
    [[nodiscard]] bool read() noexcept {
        return PAPI_is_initialized() != PAPI_NOT_INITED && PAPI_read(handle_, counts_.data()) == PAPI_OK;
    }
    [[nodiscard]] const std::vector<long long>& counts() const { return counts_; }

private:
    int handle_;
    pid_t process_;
    std::vector<long long> counts_;
};

}  // namespace countersign::papi
