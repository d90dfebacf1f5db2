#include "displacement.hpp"

#include <map>

namespace countersign {
namespace {

/// Counters are started, stopped and read one after another.
constexpr double timing_slack = 0.001;
constexpr double least_share_to_scale = 0.9;

/// The share of the command's time for which `tallies` ran, added up over the types of core.
double share_in(std::span<const Tally> tallies, const PlannedEvent& event, std::span<const Tally> totals,
                const Plan& plan) {
    std::map<std::string, double> share_of_type;
    for (const Term& term : event.terms) {
        const std::optional<Encoding>& encoding = plan.counters[term.counter].encoding;
        const auto enabled_ns = static_cast<double>(totals[term.counter].enabled_ns);
        const double share = enabled_ns > 0 ? static_cast<double>(tallies[term.counter].running_ns) / enabled_ns : 1;
        double& least = share_of_type.try_emplace(encoding ? encoding->pmu : "", share).first->second;
        least = std::min(least, share);
    }
    double sum = 0;
    for (const auto& [type, share] : share_of_type) sum += share;
    return sum;
}

}  // namespace

void add_held_counts(std::vector<Tally>& totals, const RegionReport& report, const Plan& plan) {
    const std::vector<Tally> own = totals;
    for (const PlannedEvent& event : plan.events) {
        const double own_share = share_in(own, event, own, plan);
        const double share = own_share + share_in(report.held, event, own, plan);
        if (own_share > 1 - timing_slack || share > 1 + timing_slack) continue;
        for (const Term& term : event.terms) {
            const Tally& held = report.held[term.counter];
            Tally& total = totals[term.counter] = own[term.counter];
            total += {.count = held.count, .running_ns = held.running_ns};
            // What is left is the process's last moments, in the kernel.
            if (share > 1 - timing_slack)
                total.enabled_ns =
                    static_cast<std::uint64_t>(static_cast<double>(total.enabled_ns) * (1 - timing_slack));
        }
    }
}

void withdraw_displaced(Outcome& outcome, std::span<const Tally> totals, const Plan& plan) {
    for (const PlannedEvent& event : plan.events) {
        if (share_in(totals, event, totals, plan) >= least_share_to_scale) continue;
        for (const Term& term : event.terms)
            outcome.missing[term.counter] = {
                "it missed much of the run, as when the program's own counters hold the PMU",
                "count fewer events, or use --passes"};
    }
}

}  // namespace countersign
