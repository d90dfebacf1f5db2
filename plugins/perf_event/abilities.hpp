#pragma once

#include <countersign/backend.hpp>

// Each counter of a plan becomes the kernel's events (event.hpp), in groups that are known to run (groups.hpp). The
// three abilities differ in whom they open those groups for, and in how they read them.

namespace countersign::perf {

/// Counts a command with all its threads and children, a running process, or CPUs.
std::unique_ptr<Counting> make_counting(const Plan& plan);
/// Opens the plan's counters for the calling thread, or for all present and future threads of its process.
std::unique_ptr<Snapshotter> make_snapshotter(const Plan& plan, Coverage coverage);
/// Counts a command and takes a sample each time a counter overflows.
std::unique_ptr<Counting> make_sampling(const Plan& plan);

}  // namespace countersign::perf
