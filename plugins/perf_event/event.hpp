#pragma once

#include <countersign/backend.hpp>
#include "support/pmus.hpp"

#include <vector>

namespace countersign::perf {

/// The kernel's descriptions of `counter`, with type, config and privilege filled in. There is one, or one per core
/// type for a generic event on a hybrid CPU, or none if the kernel has no such name or PMU.
std::vector<perf_event_attr> attributes_of(const Counter& counter);

/// What the kernel programs for one of perf's generic events, where it says so in terms of event and umask.
std::optional<Encoding> generic_encoding(const std::string& name);

/// An event that counts nothing, and is enabled and running whenever its task runs, on any type of core. On a hybrid
/// CPU, older kernels lose the time enabled that a thread spent on the other type before it ended, and the types'
/// shares would then hide multiplexing.
perf_event_attr task_timer();

/// The type number of the PMU that counts an event; only events of one PMU can share a group.
std::uint32_t pmu_type_of(const perf_event_attr& attributes);

/// What `error_number` from `open_event` means on this machine, and what to do about it.
Obstacle why_refused(int error_number, const perf_event_attr& attributes, pid_t pid);

}  // namespace countersign::perf
