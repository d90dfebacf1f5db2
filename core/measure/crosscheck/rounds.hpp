#pragma once

#include "checked_backend.hpp"
#include "leftover_processes.hpp"

// A crosscheck gives each backend the same request, and runs the command through one after another, so that a drifting
// machine affects all alike. `judge` compares the backends that count the same thing. The rounds go on while a
// difference could still be noise.

namespace countersign {

/// The backends that take part, and a line on each that cannot.
struct Participants {
    std::vector<CheckedBackend> backends;
    std::vector<std::string> left_out;
};

/// Gives the backends their turns, and combines the runs that ended as the first did. A backend that the request does
/// not name, and that fails in its first turn, moves to `left_out`.
[[nodiscard]] Run run_rounds(const CrosscheckRequest& request, Participants& participants,
                             const LeftoverProcesses& leftovers);

}  // namespace countersign
