#pragma once

#include "exchange.hpp"

#include <countersign/backend.hpp>

namespace countersign::sim {

struct EndedRun {
    const Exchange& exchange;
    const std::string& folder;
    const std::string& program;
    int exit_status;
};

/// What limits the counts of a run, or spoils them all. Throws Error if the simulator itself failed.
Outcome outcome_of(const EndedRun& run, std::size_t counter_count);
/// Joins the files that the run's processes left in `folder`. Each row gets one count per mask in `counters`.
Profile read_profile(const Exchange& exchange, const std::string& folder, const std::vector<CounterMask>& counters);

}  // namespace countersign::sim
