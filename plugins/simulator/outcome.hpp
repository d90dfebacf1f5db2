#pragma once

#include <countersign/backend.hpp>
#include "exchange.hpp"

namespace countersign::sim {

/// The program could have overwritten its end mark.
inline std::string text_of(std::span<const char> text) { return {text.begin(), std::ranges::find(text, '\0')}; }

struct EndedRun {
    const Exchange& exchange;
    const std::string& program;
    int exit_status;
};

/// What limits the counts of a run, or spoils them all. Throws Error if the simulator itself failed.
Outcome outcome_of(const EndedRun& run, std::size_t counter_count);

}  // namespace countersign::sim
