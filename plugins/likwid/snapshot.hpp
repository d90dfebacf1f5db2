#pragma once

#include <countersign/backend.hpp>
#include "exchange.hpp"

#include <functional>

namespace countersign::likwid {

/// Pins the calling thread and counts on its CPU, through LIKWID in this process. Under `stat` that restarts the
/// counters of the run in `folder`; otherwise `folder` is empty, and `own_setup` is asked what to program.
[[nodiscard]] std::unique_ptr<Snapshotter> make_snapshotter(const Plan& plan, const std::string& folder,
                                                            const std::function<Setup()>& own_setup);

/// Nothing if `counter` is among those of `setup`.
[[nodiscard]] std::optional<Obstacle> why_not_in(const Setup& setup, const Counter& counter);

}  // namespace countersign::likwid
