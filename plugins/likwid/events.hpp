#pragma once

#include <countersign/backend.hpp>
#include "support/helper_process.hpp"

#include <atomic>

namespace countersign::likwid {

/// Equal for counters that count the same.
[[nodiscard]] std::string key_of(const Counter& counter);

/// Turns counters into LIKWID's "EVENT:COUNTER[:OPTION...]", asking LIKWID itself in throwaway processes.
/// Failures are thrown as Error.
class Events {
public:
    /// One per counter, each on a register of its own.
    [[nodiscard]] std::vector<std::string> assign(std::span<const Counter> counters);
    /// Tasks if LIKWID is built for perf_event. It does not throw.
    [[nodiscard]] Scope scope();
    void check_alive();
    [[nodiscard]] std::vector<std::size_t> silent_among(std::span<const Counter> counters);
    /// Nothing for a fixed counter, which takes none.
    [[nodiscard]] std::optional<Encoding> encoding_of(const std::string& name);
    [[nodiscard]] std::vector<std::string> members_of(const std::string& group);
    [[nodiscard]] std::optional<Counter> own_llc_misses();

private:
    struct Choice {
        std::string event;
        std::vector<std::string> registers;
        std::string options;

        [[nodiscard]] std::string on(const std::string& counter) const { return event + ':' + counter + options; }
    };

    std::vector<std::string> ask(const std::vector<std::string>& question);
    std::vector<std::string> registers_for(const std::string& event);
    /// Without registers if LIKWID knows none of them.
    Choice first_known(std::span<const std::string> events);
    Choice choice_for(const Counter& counter);
    Choice choice_by_encoding(const Encoding& encoding, bool may_be_fixed);
    Choice choice_by_name(const std::string& name);
    Encoding programmed_for(const std::string& event);

    Trials trials_{"LIKWID", "likwid-helper"};
    std::atomic<bool> takes_plain_encodings_ = false;
};

}  // namespace countersign::likwid
