#pragma once

// What a change would save. The timing model has said how long some accesses waited. A change leaves them other misses
// at each level, and the wait is scaled by what those would cost beside the present ones.

#include "evidence.hpp"

namespace countersign::report {

/// At L1, L2 and the last level.
using LevelMisses = std::array<double, data_cache_levels.size()>;

/// What a new layout keeps, each as a share of the present.
struct Shrinking {
    /// Of the lines that a pass over all elements touches.
    double swept_lines = 1;
    /// Of those that a visit to one element touches.
    double visited_lines = 1;
    /// Of the memory that the elements span.
    double span = 1;
};

class Savings {
public:
    Savings(const Run& run, const Counts& counts);

    [[nodiscard]] const LevelMisses& misses() const { return misses_; }
    /// The share of the misses that follow a stride.
    [[nodiscard]] double sequential_share() const;

    /// If only these were left.
    [[nodiscard]] Saving with_misses(const LevelMisses& left) const;
    /// `layout` is that of the data that the counts are of.
    [[nodiscard]] Saving with_layout(const ObjectLayout& layout, Shrinking shrinking) const;
    /// If so many lines were read in order, from the level that holds `bytes`.
    [[nodiscard]] Saving as_stream(double lines, double bytes) const;
    /// If each wait were that share of what it is.
    [[nodiscard]] Saving scaled_to(double share) const { return {(1 - share) * data_wait_, (1 - share) * tlb_wait_}; }

private:
    [[nodiscard]] bool is_stream() const;
    /// Prefetched lines cost their share of a level's bandwidth, and others its latency.
    [[nodiscard]] double cost_of(const LevelMisses& misses) const;

    const Run& run_;
    const Counts& counts_;
    LevelMisses misses_{};
    double data_wait_ = 0;
    double tlb_wait_ = 0;
};

/// 0 where it is not known.
[[nodiscard]] double level_bytes(const Run& run, std::size_t level);
[[nodiscard]] double line_bytes_of(const Run& run);
/// "the 8 MiB become 1 MiB, which fits L2".
[[nodiscard]] std::string shrinking_text(const Run& run, double bytes, double new_bytes);

}  // namespace countersign::report
