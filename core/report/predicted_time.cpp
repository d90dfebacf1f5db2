#include "predicted_time.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace countersign::report {

bool is_time_metric(std::string_view name) {
    return name == model_cycles || name == exposed_cycles || name == model_seconds;
}

std::string_view label_of(Wait wait) {
    constexpr std::array labels{"dependent misses",    "overlapping misses", "bandwidth",
                                "set conflicts",       "late prefetches",    "TLB",
                                "instruction fetches", "other threads"};
    static_assert(labels.size() == all_waits.size());
    return labels.at(static_cast<std::size_t>(wait));
}

std::string_view time_part_label(std::string_view event) {
    for (const Wait wait : all_waits)
        if (event == event_of(wait)) return label_of(wait);
    return event == "model.core_cycles" ? "computing" : event == "model.branch_cycles" ? "mispredicted branches" : "";
}

double sampling_error(const Counts& counts) { return 1000 * std::sqrt(count_of(counts, model_variance)); }

std::string waiting_text(const Counts& counts) {
    constexpr double least_share = 0.03;
    const double cycles = count_of(counts, model_cycles);
    if (cycles <= 0 || !counts.contains(event_of(Wait::chain))) return {};
    std::array waits = all_waits;
    const auto share_of = [&](Wait wait) { return count_of(counts, event_of(wait)) / cycles; };
    std::ranges::stable_sort(waits, std::greater{}, share_of);
    std::vector<std::string> parts;
    double waiting = 0;
    for (const Wait wait : waits) {
        waiting += share_of(wait);
        if (share_of(wait) >= least_share)
            parts.push_back(fmt::format("{} {:.0f}%", label_of(wait), 100 * share_of(wait)));
    }
    return fmt::format("{:.0f}% waiting for memory{}{}", 100 * waiting, parts.empty() ? "" : ": ", joined(parts, ", "));
}

std::string format_seconds(double seconds) {
    if (seconds >= 0.9995) return fmt::format("{:.2f} s", seconds);
    return seconds >= 0.9995e-3 ? fmt::format("{:.3g} ms", seconds * 1e3) : fmt::format("{:.3g} us", seconds * 1e6);
}

}  // namespace countersign::report
