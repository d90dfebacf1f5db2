#pragma once

#include "checked_backend.hpp"
#include "leftover_processes.hpp"

namespace countersign {

/// The backends that take part, and a line on each that cannot.
struct Lineup {
    std::vector<Entrant> entrants;
    std::vector<std::string> absences;
};

/// Gives the backends their turns, and combines the runs that ended as the first did. A backend that the request does
/// not name, and that fails in its first turn, moves to the absences.
[[nodiscard]] Run play_rounds(const CrosscheckRequest& request, Lineup& lineup, const Stragglers& stragglers);

}  // namespace countersign
