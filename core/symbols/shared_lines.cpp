#include "shared_lines.hpp"

#include <countersign/hotspots.hpp>

#include <algorithm>
#include <cmath>

namespace countersign {
namespace {

constexpr std::size_t most_lines = 50;
constexpr std::size_t most_uses = 64;
/// Starting and joining threads shares a few lines a few times.
constexpr double least_misses = 100;

/// What it costs each instruction to wait for another thread once; empty if time was not predicted.
std::map<ModuleAddress, double> cycles_of_a_wait(const Profile& profile, const Plan& plan) {
    const auto counter = std::ranges::find(plan.counters, event_of(Wait::sharing), &Counter::name);
    if (counter == plan.counters.end()) return {};
    std::map<ModuleAddress, double> waits;
    for (const ProfiledUse& use : profile.shared_uses)
        if (use.waits != 0) waits[use.code] += static_cast<double>(use.waits);
    std::map<ModuleAddress, double> costs;
    for (const ProfileRow& row : profile.rows)
        if (const auto found = waits.find(row.code); found != waits.end())
            costs[row.code] +=
                static_cast<double>(row.counts.at(static_cast<std::size_t>(counter - plan.counters.begin()))) /
                found->second;
    return costs;
}

/// One line of memory, or all of an object that is handed over.
struct LineSum {
    using UseKey = std::tuple<std::uint32_t, std::string, std::uint32_t, std::string, std::string>;
    std::map<UseKey, LineUse> uses;
    Counts counts;

    void add(const LineUse& use) {
        const auto [known, is_new] = uses.try_emplace({use.thread, use.file, use.line, use.function, use.object}, use);
        if (is_new) return;
        LineUse& sum = known->second;
        if (use.offset && sum.offset) sum.offset = std::min(use.offset, sum.offset);
        std::vector<std::uint32_t> bytes;
        std::ranges::set_union(sum.bytes, use.bytes, std::back_inserter(bytes));
        sum.bytes = std::move(bytes);
        sum.reads += use.reads;
        sum.writes += use.writes;
        sum.misses += use.misses;
    }

    [[nodiscard]] SharedLine finished(bool is_contested) const {
        const bool is_false = 2 * count_of(counts, false_sharing_misses) > count_of(counts, sharing_misses);
        SharedLine line{.sharing = is_false       ? SharingKind::false_sharing
                                   : is_contested ? SharingKind::true_sharing
                                                  : SharingKind::hand_over,
                        .lines = is_contested ? 1U : 0U,
                        .counts = counts};
        for (const auto& [key, use] : uses) line.uses.push_back(use);
        const auto weight_of = [](const LineUse& use) { return use.misses + use.writes; };
        std::ranges::stable_sort(line.uses, std::greater{}, weight_of);
        // Setting the data up and reading the result are no part of it.
        const std::uint64_t least = is_contested ? weight_of(line.uses.front()) / 1000 : 0;
        std::erase_if(line.uses,
                      [&](const LineUse& use) { return use.misses + use.writes + use.reads / 1000 <= least; });
        line.uses.resize(std::min(line.uses.size(), most_uses));
        return line;
    }
};

}  // namespace

std::vector<SharedLine> shared_lines_of(const Profile& profile, const Plan& plan,
                                        const std::vector<const CallFrame*>& frames,
                                        const std::vector<ObjectName>& objects) {
    const std::map<ModuleAddress, double> costs = cycles_of_a_wait(profile, plan);
    std::map<std::pair<std::uint64_t, std::string>, LineSum> sums;
    for (auto frame = frames.begin(); const ProfiledUse& use : profile.shared_uses) {
        const CallFrame& code = **frame++;
        const std::string object = use.object ? objects.at(*use.object).name : "";
        LineSum& sum = sums[{use.line, use.line != 0 ? "" : object}];
        sum.add({use.thread, code.function, code.file, code.line, object, use.offset, use.bytes, use.reads, use.writes,
                 use.misses});
        sum.counts[sharing_misses] += static_cast<double>(use.misses);
        sum.counts[false_sharing_misses] += static_cast<double>(use.false_misses);
        if (const auto cost = costs.find(use.code); cost != costs.end())
            sum.counts[event_of(Wait::sharing)] += std::round(cost->second * static_cast<double>(use.waits));
    }
    std::vector<SharedLine> lines;
    for (const auto& [key, sum] : sums)
        if (count_of(sum.counts, sharing_misses) != 0) lines.push_back(sum.finished(key.first != 0));
    join_alike(lines);
    std::erase_if(lines, [](const SharedLine& line) { return count_of(line.counts, sharing_misses) < least_misses; });
    lines.resize(std::min(lines.size(), most_lines));
    return lines;
}

}  // namespace countersign
