#pragma once

#include "child.hpp"

namespace countersign {

/// The kernel takes every counter off a process that executes a set-ID or unreadable program, and says nothing. This
/// finds out by comparing what two software counters saw with the usage that `wait` reports.
class ExecWitness {
public:
    /// Call while the child is held.
    ExecWitness(pid_t child, Launch launch);

    /// Why the command's totals are not whole, if they are not. It is certain for the command itself. A program that
    /// the command starts shows only if it took most of the time.
    [[nodiscard]] std::optional<Obstacle> objection(const Usage& usage) const;
    /// While the command runs: the same, as far as it can be known by then.
    [[nodiscard]] std::optional<Obstacle> objection_so_far() const;

private:
    Launch launch_;
    bool is_suspect_;
    Descriptor from_now_;
    Descriptor from_exec_;
};

}  // namespace countersign
