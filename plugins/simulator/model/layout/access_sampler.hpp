#pragma once

#include "model/trace.hpp"

#include <numeric>

namespace countersign::sim {

/// Some numbers, as an arithmetic progression that holds them all.
struct Progression {
    U64 lowest;
    U64 highest;
    U64 step;  ///< 0 while all are equal

    static constexpr Progression of(U64 first) { return {first, first, 0}; }

    void add(U64 number) {
        const U64 distance = std::max(number, lowest) - std::min(number, lowest);
        if (distance != 0 && (step == 0 || distance % step != 0)) step = std::gcd(step, distance);
        lowest = std::min(lowest, number);
        highest = std::max(highest, number);
    }
};

/// Chooses the accesses whose object and offset are looked up.
///
/// Each instruction counts its accesses down to its next sample, which stands for all of them. So the count is exact
/// for an instruction that keeps to one field, however few its samples. In a long run, only some traces are counted.
class AccessSampler {
public:
    struct Sample {
        U32 position;
        U32 weight;  ///< this access, and the site's next ones
    };

    explicit AccessSampler(bool may_sample) : may_sample_{may_sample} {}

    /// In the order of their positions.
    std::span<const Sample> take(Trace trace) {
        entries_ += trace.size;
        if (in_group_ == scale_) {
            if (may_sample_ && scale_ < largest_scale && entries_ >= scale_ * entries_counted_in_full) scale_ *= 2;
            in_group_ = 0;
            chosen_ = random_below(scale_);
        }
        return in_group_++ == chosen_ ? count(trace) : std::span<const Sample>{};
    }

    /// The part of its last sample's weight that a site has not yet done.
    [[nodiscard]] U64 unspent(U32 site) const { return static_cast<U64>(left_[site]); }

private:
    static constexpr U64 entries_counted_in_full = 8'000'000;
    static constexpr U32 largest_scale = 16;
    static constexpr U32 longest_gap = 256;

    U32 random_below(U32 limit) {
        random_ = random_ * 6364136223846793005U + 1442695040888963407U;
        return static_cast<U32>((random_ >> 32) * limit >> 32);
    }

    [[gnu::noinline]] std::span<const Sample> count(Trace trace) {
        Sample* next = samples_.data();
        const auto scale = static_cast<std::int32_t>(scale_);
        for (U32 position = 0; position < trace.size; ++position) {
            const auto site = static_cast<U32>(trace.sites[position]);
            if (site >= left_.size()) [[unlikely]] {
                left_.reserve(site + 1);
                gaps_.reserve(left_.size());
            }
            left_[site] -= scale & -std::int32_t{is_data(entry::kind_of(trace.entries[position]))};
            if (left_[site] < 0) [[unlikely]]
                *next++ = {position, next_weight(site)};
        }
        return {samples_.data(), next};
    }

    /// Gaps grow with the accesses so far. They are random, lest they keep step with a loop.
    U32 next_weight(U32 site) {
        U32& gap = gaps_[site];
        const U32 weight = scale_ * (1 + gap / 2 + random_below(gap + 1));
        if (may_sample_) gap = std::min(gap + gap / 4 + 1, longest_gap);
        left_[site] += static_cast<std::int32_t>(weight);
        return weight;
    }

    bool may_sample_;
    U64 entries_ = 0;
    U32 scale_ = 1;  ///< one of so many traces is counted
    U32 in_group_ = 0;
    U32 chosen_ = 0;
    U64 random_ = 0;
    Array<std::int32_t> left_;
    Array<U32> gaps_;
    std::array<Sample, max_trace_entries> samples_{};
};

}  // namespace countersign::sim
