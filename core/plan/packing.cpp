#include "packing.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <set>

namespace countersign {
namespace {

/// Gives each demand a counter of its own, moving earlier ones aside where that helps (bipartite matching).
class Seating {
public:
    bool seat(CounterMask wanted) {
        CounterMask tried = 0;
        return seat(wanted, tried);
    }

    [[nodiscard]] std::uint32_t general_in_use() const {
        return static_cast<std::uint32_t>(std::count_if(sitters_.begin(), sitters_.begin() + first_fixed_bit,
                                                        [](CounterMask each) { return each != 0; }));
    }

private:
    bool seat(CounterMask wanted, CounterMask& tried) {
        // From the top, so that fixed counters are used before general ones.
        while (const CounterMask open = wanted & ~tried) {
            const CounterMask bit = std::bit_floor(open);
            tried |= bit;
            CounterMask& sitter = sitters_[static_cast<std::size_t>(std::countr_zero(bit))];
            if (sitter != 0 && !seat(sitter, tried)) continue;
            sitter = wanted;
            return true;
        }
        return false;
    }

    /// For each counter, what the demand that has it would accept.
    std::array<CounterMask, 64> sitters_{};
};

bool fits_budget(const std::vector<const Demand*>& demands, const Budget& budget) {
    const auto loner = std::ranges::find(demands, true, &Demand::alone);
    const CounterMask existing = ~any_general_counter | ((CounterMask{1} << budget.general_counters) - 1);
    Seating seating;
    if (budget.held != 0) seating.seat(budget.held & existing);
    std::map<std::uint32_t, std::set<std::uint64_t>> extras;
    for (const Demand* demand : demands) {
        const CounterMask allowed = loner == demands.end() || *loner == demand ? existing : ~any_general_counter;
        for (std::uint32_t copy = 0; copy < budget.copies && demand->counters != 0; ++copy)
            if (!seating.seat(demand->counters & allowed)) return false;
        if (demand->extra != 0) extras[demand->code].insert(demand->extra);
    }
    if (std::ranges::any_of(extras, [&](const auto& code) { return code.second.size() > budget.extra_registers; }))
        return false;
    return std::ranges::none_of(demands, &Demand::exclusive) ||
           seating.general_in_use() <= budget.general_counters_if_exclusive;
}

Members in_order(Members members) {
    std::ranges::sort(members);
    members.erase(std::unique(members.begin(), members.end()), members.end());
    return members;
}

/// Puts each item into the first bin that it fits.
template <class Fits>
std::vector<Members> first_fit(const std::vector<Members>& items, const Fits& fits) {
    // A bin that has refused this many is taken to be full, which keeps the time linear.
    constexpr std::size_t most_refusals = 24;
    std::vector<Members> bins;
    std::map<std::size_t, std::size_t> refusals_of_open;
    for (const Members& item : items) {
        auto open = refusals_of_open.begin();
        while (open != refusals_of_open.end() && !fits(united(bins[open->first], item)))
            open = ++open->second < most_refusals ? std::next(open) : refusals_of_open.erase(open);
        if (open == refusals_of_open.end()) {
            refusals_of_open[bins.size()] = 0;
            bins.push_back(item);
        } else {
            bins[open->first] = united(bins[open->first], item);
        }
    }
    return bins;
}

}  // namespace

Members united(Members first, const Members& second) {
    first.insert(first.end(), second.begin(), second.end());
    return in_order(std::move(first));
}

Packer Packer::opening_each_twice() const {
    Packer packer = *this;
    for (Budget& budget : packer.budgets_) budget.copies = 2;
    return packer;
}

Members Packer::demands_of(const Members& events) const {
    Members demands;
    for (const std::size_t event : events) demands.insert(demands.end(), events_[event].begin(), events_[event].end());
    return in_order(std::move(demands));
}

bool Packer::demands_fit(const Members& demands) const {
    for (std::size_t pmu = 0; pmu < budgets_.size(); ++pmu) {
        std::vector<const Demand*> own;
        for (const std::size_t demand : demands)
            if (demands_[demand].pmu == pmu) own.push_back(&demands_[demand]);
        if (!fits_budget(own, budgets_[pmu])) return false;
    }
    return true;
}

Members Packer::first_that_fit(const Members& events, Members& left_out) const {
    Members kept;
    for (const std::size_t event : events) {
        if (Members more = united(kept, {event}); events_fit(more))
            kept = std::move(more);
        else
            left_out.push_back(event);
    }
    return kept;
}

std::vector<Members> Packer::clusters(const Members& events, std::span<const Members> formulas) const {
    constexpr std::size_t absent = SIZE_MAX;
    std::vector<std::size_t> cluster_of(events_.size(), absent);
    std::vector<Members> all;
    for (const std::size_t event : events) {
        cluster_of[event] = all.size();
        all.push_back({event});
    }
    const auto merge = [&](const Members& parts) {
        Members merged;
        for (const std::size_t part : parts) merged.insert(merged.end(), all[part].begin(), all[part].end());
        if (parts.size() < 2 || !events_fit(merged)) return false;
        for (const std::size_t part : parts) all[part].clear();
        for (const std::size_t event : merged) cluster_of[event] = parts.front();
        all[parts.front()] = std::move(merged);
        return true;
    };
    for (const Members& formula : formulas) {
        Members parts;
        for (const std::size_t event : formula)
            if (cluster_of[event] != absent) parts.push_back(cluster_of[event]);
        parts = in_order(std::move(parts));
        if (merge(parts)) continue;
        // Some of its events are bound to earlier formulas; the others can still stay together.
        std::erase_if(parts, [&](std::size_t part) { return all[part].size() > 1; });
        merge(parts);
    }
    std::erase(all, Members{});
    return all;
}

std::vector<Members> Packer::bins(const Members& events, std::span<const Members> formulas) const {
    if (events.empty()) return {};
    if (events_fit(events)) return {events};
    std::vector<Members> items = clusters(events, formulas);
    // Large items first, and among equals those that have few counters to choose from.
    const auto difficulty = [&](const Members& item) {
        double sum = 0;
        for (const std::size_t demand : demands_of(item))
            if (const CounterMask counters = demands_[demand].counters; counters != 0)
                sum += 1.0 / std::popcount(counters);
        return sum;
    };
    std::ranges::stable_sort(items, std::greater{}, difficulty);
    return first_fit(items, [&](const Members& bin) { return events_fit(bin); });
}

std::vector<Members> Packer::groups(const Members& demands) const {
    if (demands_fit(demands)) return {demands};
    std::vector<Members> items;
    for (const std::size_t demand : demands) items.push_back({demand});
    return first_fit(items, [&](const Members& group) { return demands_fit(group); });
}

}  // namespace countersign
