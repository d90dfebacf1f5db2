#pragma once

#include "exchange.hpp"

#include <countersign/profile.hpp>

namespace countersign::sim {

/// Joins the files that the run's processes left in `folder`. Each row gets one count per mask in `counters`.
Profile read_profile(const Exchange& exchange, const std::string& folder, const std::vector<CounterMask>& counters);

}  // namespace countersign::sim
