#pragma once

#include "config/events.hpp"

#include <map>

// A hypervisor that filters an event lets it open and run, and it reads 0. So each counter of a plan is tried on known
// work. One that stays silent is dead if that work must cause it, and otherwise only unproven.
namespace countersign {

class Liveness {
public:
    explicit Liveness(const CounterBackend& backend) : backend_{backend} {}

    /// Tries those of `counters` that have not been tried. They fit the PMU together. True if one of them is silent.
    bool try_out(std::span<const Counter> counters);
    [[nodiscard]] bool is_silent(const Counter& counter) const;
    /// It is silent, and is the whole of a portable event of `type` or is listed in the CPU's `must_count`.
    [[nodiscard]] bool is_dead(const Counter& counter, const CpuDescription& cpu, std::size_t type) const;

private:
    /// A counter's name if it has no encoding, and otherwise its PMU, `config` and `config1`.
    using Key = std::tuple<std::string, std::uint64_t, std::uint64_t>;
    static Key key_of(const Counter& counter);

    const CounterBackend& backend_;
    std::map<Key, bool> silent_;
};

[[nodiscard]] Obstacle dead_event();

}  // namespace countersign
