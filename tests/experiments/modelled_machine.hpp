#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "timing/access_timer.hpp"

namespace countersign::experiments {

struct ModelledLevel {
    std::size_t sets = 0;
    std::size_t ways = 0;
    double cycles = 0;
};

/// Another hardware thread on the same core.
struct Sibling {
    double cycles_per_load = 0;
    /// It goes round this much memory.
    std::size_t bytes = std::size_t{1} << 30U;
    bool random_order = false;
    /// The share of the time that it rests, in spells of some ten microseconds.
    double resting_share = 0;
    double ends_after_seconds = 1e9;
    /// While it runs, it slows the chain of additions that counts cycles by this share.
    double slowdown = 0;
};

struct MachineModel {
    std::size_t line_bytes = 64;
    std::vector<ModelledLevel> levels;
    double memory_cycles = 300;
    double cycle_ns = 0.3;
    /// Every timing is stretched by up to this share.
    double jitter = 0.03;
    /// The chance that a timing starts a burst of several much slower ones.
    double burst_chance = 0.003;
    std::optional<Sibling> sibling;
    bool random_replacement = false;
    /// High physical address bits flip the top three bits of a line's place in its page, below the first level.
    bool hashed_index = false;

    [[nodiscard]] std::size_t size_bytes(std::size_t level) const {
        return levels[level].sets * levels[level].ways * line_bytes;
    }
};

/// Physically indexed caches over `bytes` of randomly placed 4 KiB pages, with noisy timings.
[[nodiscard]] std::unique_ptr<AccessTimer> modelled_machine(const MachineModel& model, std::size_t bytes,
                                                            std::uint64_t seed);

}  // namespace countersign::experiments
