#include "savings.hpp"

#include "report/layout/sizes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace countersign::report {
namespace {

/// Where a miss of each level goes next.
constexpr std::array serving_levels{"l2", "llc", "memory"};

double timing_of(const Run& run, const std::string& key) { return count_of(run.machine.timing, key); }

double stream_cycles_per_line(const Run& run, std::size_t missed) {
    const double bytes_per_cycle = timing_of(run, fmt::format("timing.{}_bandwidth", serving_levels.at(missed)));
    return bytes_per_cycle > 0 ? line_bytes_of(run) / bytes_per_cycle : 0;
}

/// What is left of scattered accesses' misses in something that holds `capacity`, when their data shrinks.
double scattered_misses_left(double capacity, double bytes, double new_bytes) {
    return bytes <= capacity ? new_bytes / bytes : std::max(0.0, 1 - capacity / new_bytes) / (1 - capacity / bytes);
}

}  // namespace

double level_bytes(const Run& run, std::size_t level) {
    const Caches& caches = run.machine.caches;
    const std::optional<CacheGeometry> cache = std::array{caches.l1d, caches.l2, caches.llc}.at(level);
    return cache ? static_cast<double>(cache->size_bytes) : 0;
}

double line_bytes_of(const Run& run) { return run.machine.caches.l1d.value_or(CacheGeometry{}).line_bytes; }

std::string shrinking_text(const Run& run, double bytes, double new_bytes) {
    std::string text = fmt::format("the {} become {}", format_bytes(bytes), format_bytes(new_bytes));
    for (std::size_t level = 0; level < level_titles.size(); ++level)
        if (new_bytes <= level_bytes(run, level))
            return bytes > level_bytes(run, level) ? text + ", which fits " + level_titles[level] : text;
    return text;
}

Savings::Savings(const Run& run, const Counts& counts)
    : run_{run}, counts_{counts}, tlb_wait_{count_of(counts, event_of(Wait::tlb))} {
    for (const Wait wait : {Wait::chain, Wait::overlap, Wait::bandwidth, Wait::conflict, Wait::prefetch})
        data_wait_ += count_of(counts, event_of(wait));
    for (std::size_t level = 0; level < misses_.size(); ++level)
        for (const Cause cause : {Cause::cold, Cause::capacity, Cause::conflict})
            misses_[level] += count_of(counts, fmt::format("{}.{}_misses", data_cache_levels[level], name_of(cause)));
}

double Savings::sequential_share() const {
    return misses_[0] > 0 ? count_of(counts_, "l1d.strided_misses") / misses_[0] : 0;
}

bool Savings::is_stream() const { return 2 * count_of(counts_, event_of(Wait::bandwidth)) > data_wait_; }

double Savings::cost_of(const LevelMisses& misses) const {
    double cycles = 0;
    for (std::size_t level = 0; level < misses.size(); ++level) {
        const double served = misses[level] - (level + 1 < misses.size() ? misses[level + 1] : 0);
        const double latency = timing_of(run_, std::string{"latency."} + serving_levels[level]);
        cycles += std::max(served, 0.0) *
                  (is_stream() ? stream_cycles_per_line(run_, level) : latency - timing_of(run_, "latency.l1d"));
    }
    return cycles;
}

Saving Savings::with_misses(const LevelMisses& left) const {
    const double now = cost_of(misses_);
    if (now <= 0) return {};
    // A stream's wait is only what computing does not cover, and that part goes first.
    const double whole = is_stream() ? std::max(now, data_wait_) : data_wait_;
    return {std::clamp(whole * (1 - cost_of(left) / now), 0.0, data_wait_)};
}

Saving Savings::with_layout(const ObjectLayout& layout, Shrinking shrinking) const {
    const auto bytes = static_cast<double>(layout.bytes.value_or(0));
    if (bytes <= 0) return {};
    const double sequential = sequential_share();
    // The lines of one element are fetched together, so the further ones cost less than the first.
    const double lines = std::lerp(std::sqrt(shrinking.visited_lines), shrinking.swept_lines, sequential);
    // Other data lies between two uses of a line as well, and that stays.
    const auto working_set = static_cast<double>(working_set_bytes(layout.miss_curve).value_or(1));
    // Fewer lines in the same span still share the same sets and pages, and prefetchers bring their neighbours.
    const double distance =
        1 - std::min(1.0, bytes / working_set) * (1 - std::max(shrinking.swept_lines, shrinking.span));

    LevelMisses left = misses_;
    left[0] *= lines * std::lerp(scattered_misses_left(level_bytes(run_, 0), bytes, bytes * distance), 1, sequential);
    for (std::size_t level = 1; level < left.size(); ++level) {
        const double now = misses_at(layout.miss_curve, level_bytes(run_, level));
        const double then = misses_at(layout.miss_curve, level_bytes(run_, level) / distance);
        left[level] = std::min(left[level - 1], left[level] * lines * (now > 0 ? then / now : 1));
    }
    Saving saving = with_misses(left);
    constexpr double page_bytes = 4096;
    const double reach = timing_of(run_, "timing.tlb_entries") * page_bytes;
    saving.for_tlb = tlb_wait_ * (1 - std::lerp(scattered_misses_left(reach, bytes, bytes * shrinking.span),
                                                shrinking.span, sequential));
    return saving;
}

Saving Savings::as_stream(double lines, double bytes) const {
    std::size_t missed = 0;
    while (missed + 1 < serving_levels.size() && bytes > level_bytes(run_, missed + 1)) ++missed;
    return {std::max(0.0, data_wait_ - lines * stream_cycles_per_line(run_, missed)),
            tlb_wait_ * (1 - sequential_share())};
}

}  // namespace countersign::report
