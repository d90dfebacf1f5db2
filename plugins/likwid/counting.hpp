#pragma once

#include <countersign/backend.hpp>
#include "exchange.hpp"

namespace countersign::likwid {

/// Counts a command on the CPUs that it runs on. If the scope is those CPUs, the command is pinned.
[[nodiscard]] std::unique_ptr<Counting> make_counting(Setup setup, Scope scope);

}  // namespace countersign::likwid
