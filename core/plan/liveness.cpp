#include "liveness.hpp"

#include "support/default_backends.hpp"

#include <algorithm>

namespace countersign {
namespace {

std::vector<Encoding> encodings_that_must_count(const CpuDescription& cpu, std::size_t type) {
    std::vector<Encoding> encodings;
    const auto add = [&](const PortableMapping& mapping) {
        encodings.push_back(resolve_mapping(cpu, type, mapping).front().encoding);
    };
    for (const auto& [name, mapping] : cpu.core_types[type].portable)
        if (mapping.terms.size() == 1) add(mapping);
    for (const auto& [name, event] : cpu.core_types[type].events)
        if (event.unavailable.empty() && is_among(cpu.must_count, event)) add({.terms = {{name}}});
    return encodings;
}

}  // namespace

Liveness::Key Liveness::key_of(const Counter& counter) {
    if (!counter.encoding) return {counter.name, 0, 0};
    return {counter.encoding->pmu, counter.encoding->config, counter.encoding->config1};
}

bool Liveness::try_out(std::span<const Counter> counters) {
    std::vector<Counter> untried;
    for (const Counter& counter : counters)
        if (silent_.try_emplace(key_of(counter), false).second)
            untried.emplace_back(counter).privilege = Privilege::user;
    if (untried.empty()) return false;
    const std::vector<std::size_t> silent = backend_.silent_among(untried);
    for (const std::size_t index : silent) silent_[key_of(untried.at(index))] = true;
    return !silent.empty();
}

bool Liveness::is_silent(const Counter& counter) const {
    const auto found = silent_.find(key_of(counter));
    return found != silent_.end() && found->second;
}

bool Liveness::is_dead(const Counter& counter, const CpuDescription& cpu, std::size_t type) const {
    if (!is_silent(counter)) return false;
    const std::optional<Encoding> own = backend_.encoding_of(counter);
    return own && std::ranges::any_of(encodings_that_must_count(cpu, type), [&](const Encoding& encoding) {
               return encoding.config == own->config && encoding.config1 == own->config1;
           });
}

Obstacle dead_event() {
    return simulate_instead(
        "its counter runs and reads 0 for work that must cause it, as when a hypervisor filters the event",
        "a machine that passes the whole PMU on, such as a bare-metal instance");
}

}  // namespace countersign
