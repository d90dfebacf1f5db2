#pragma once

#include "perfmon.hpp"
#include "running_counters.hpp"

#include <chrono>
#include <functional>

namespace countersign::likwid {

/// How many values a counter's register has.
[[nodiscard]] std::uint64_t register_range();

/// Counts whatever runs on `cpus`, in their registers. LIKWID must be open on those CPUs for as long as this lives.
class RegisterCounters final : public RunningCounters {
public:
    /// Programs `set` and starts it from zero, or throws Error. `on_wrap` is given the index of an event whose
    /// overflow flag a sample has cleared, and which no other process will therefore see.
    RegisterCounters(EventSet set, std::span<const int> cpus, std::function<void(std::size_t)> on_wrap = {});

    [[nodiscard]] bool sample(int cpu_index) noexcept override;

private:
    struct Cpu {
        int number = 0;
        /// Opened at the first sample, as a program may use few of the CPUs. Empty where the flags cannot be read.
        std::optional<Descriptor> registers;
        std::chrono::steady_clock::time_point sampled = std::chrono::steady_clock::now();
    };

    EventSet set_;
    std::function<void(std::size_t)> on_wrap_;
    std::uint64_t range_ = register_range();
    /// Each event's bit among the overflow flags, and all of them.
    std::vector<std::uint64_t> flags_;
    std::uint64_t all_flags_ = 0;
    std::vector<Cpu> cpus_;
};

}  // namespace countersign::likwid
