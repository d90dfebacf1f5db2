#include <countersign/hotspots.hpp>
#include "support/lists.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

namespace countersign {
namespace {

template <class Row>
void sort_by_count(std::vector<Row>& rows, const std::string& event) {
    std::vector<std::pair<double, std::size_t>> order;
    order.reserve(rows.size());
    for (const Row& row : rows) order.emplace_back(-count_of(row.counts, event), order.size());
    std::ranges::sort(order);
    rows = mapped(order, [&](const auto& entry) { return std::move(rows[entry.second]); });
}

}  // namespace

double count_of(const Counts& counts, const std::string& event) {
    const auto found = counts.find(event);
    return found == counts.end() ? 0 : found->second;
}

void add_counts(Counts& sum, const Counts& more) {
    // Both usually have the same events, so each is found right after the one before.
    auto next = sum.begin();
    for (const auto& [event, count] : more) {
        if (next == sum.end() || next->first != event) next = sum.try_emplace(event).first;
        (next++)->second += count;
    }
}

void take_counts(Counts& sum, const Counts& part) {
    for (auto& [event, count] : sum) count = std::max(0.0, count - count_of(part, event));
}

std::vector<std::string> recorded_events(const Run& run) {
    std::vector<std::string> events;
    if (run.sites.empty()) return events;
    const Counts& counts = run.sites.front().counts;
    const auto add = [&](const std::string& event) {
        if (counts.contains(event) && std::ranges::find(events, event) == events.end()) events.push_back(event);
    };
    add(exposed_cycles);
    add(model_cycles);
    for (const Reading& reading : run.readings) add(reading.event);
    for (const auto& [event, count] : counts)
        if (event != fetched_bytes && event != used_bytes) add(event);
    return events;
}

void sort_hotspots(Run& run, const std::string& event) {
    sort_by_count(run.sites, event);
    sort_by_count(run.objects, event);
}

void join_alike(std::vector<SharedLine>& lines) {
    const auto sort = [&] {
        sort_by_count(lines, sharing_misses);
        sort_by_count(lines, event_of(Wait::sharing));
    };
    sort();
    using Place = std::tuple<std::string, std::uint32_t, std::string, std::string>;
    std::map<std::pair<SharingKind, std::set<Place>>, SharedLine> alike;
    for (const SharedLine& line : lines) {
        std::set<Place> places;
        for (const LineUse& use : line.uses) places.emplace(use.file, use.line, use.function, use.object);
        const auto [sum, is_new] = alike.try_emplace({line.sharing, std::move(places)}, line);
        if (is_new) continue;
        sum->second.lines += line.lines;
        add_counts(sum->second.counts, line.counts);
    }
    lines = mapped(alike, [](const auto& entry) { return entry.second; });
    sort();
}

std::map<std::string, Counts> counts_by_function(const Run& run) {
    std::map<std::string, Counts> functions;
    for (const Site& site : run.sites) add_counts(functions[site.function], site.counts);
    return functions;
}

}  // namespace countersign
