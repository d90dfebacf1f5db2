#include "sharing.hpp"

#include "support/lists.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace countersign::report {
namespace {

constexpr std::size_t most_listed_uses = 8;

std::string name_of_data(const LineUse& use) {
    return use.object.empty() ? "unnamed memory" : short_function(use.object);
}

std::string data_of(const SharedLine& line) {
    std::vector<std::string> names;
    for (const LineUse& use : line.uses)
        if (std::ranges::count(names, name_of_data(use)) == 0) names.push_back(name_of_data(use));
    return joined(names, ", ") + (line.lines > 1 ? fmt::format(" ({} lines alike)", line.lines) : "");
}

/// As "0-3, 8".
std::string ranges_text(const std::vector<std::uint32_t>& bytes) {
    constexpr std::size_t most_ranges = 3;
    std::vector<std::string> ranges;
    for (auto first = bytes.begin(), last = first; first != bytes.end(); first = ++last) {
        while (last + 1 != bytes.end() && last[1] == *last + 1) ++last;
        if (ranges.size() == most_ranges) return joined(ranges, ", ") + ", …";
        ranges.push_back(first == last ? std::to_string(*first) : fmt::format("{}-{}", *first, *last));
    }
    return joined(ranges, ", ");
}

std::string text_of(const LineUse& use) {
    std::string bytes;
    if (!use.bytes.empty()) {
        const std::string offset = use.offset ? fmt::format(" + {}", *use.offset) : "";
        bytes = fmt::format(" bytes {} of the line ({}{})", ranges_text(use.bytes), name_of_data(use), offset);
    }
    const std::string place = use.line != 0 ? short_place(use.file, use.line) + ' ' : "";
    return fmt::format("thread {} {}{} at {}{}", use.thread, use.writes != 0 ? "writes" : "reads", bytes, place,
                       short_function(use.function));
}

std::vector<std::string> uses_of(const SharedLine& line) {
    std::vector<LineUse> listed = line.uses;
    listed.resize(std::min(listed.size(), most_listed_uses));
    std::ranges::stable_sort(listed, {}, &LineUse::thread);
    std::vector<std::string> texts = mapped(listed, [](const LineUse& use) { return text_of(use); });
    if (listed.size() < line.uses.size()) texts.push_back(fmt::format("and {} more", line.uses.size() - listed.size()));
    return texts;
}

std::string advice_on(const SharedLine& line, std::uint32_t line_bytes) {
    if (line.sharing == SharingKind::hand_over)
        return "each line moves once for each hand-over: let the thread that writes it use it too, or hand over less";
    const auto writes = [&](const LineUse& of) {
        return std::ranges::any_of(line.uses,
                                   [&](const LineUse& use) { return use.thread == of.thread && use.writes != 0; });
    };
    const bool all_write = std::ranges::all_of(line.uses, writes);
    if (line.sharing == SharingKind::true_sharing)
        return all_write ? "padding will not help: give each thread a copy of its own and combine them at the end, or "
                           "update it less often"
                         : "padding will not help: write it less often, or let the readers keep a copy";
    return all_write
               ? fmt::format(
                     "give each thread's part a line of its own with alignas({}), or work on a local "
                     "copy and store it once",
                     line_bytes)
               : fmt::format("move what is only read away from what is written, with alignas({}) on each", line_bytes);
}

}  // namespace

std::vector<SharedLineView> shared_line_views(const Run& run) {
    const bool is_timed = !run.sites.empty() && run.sites.front().counts.contains(exposed_cycles);
    double total = 0;
    for (const Site& site : run.sites) total += count_of(site.counts, is_timed ? exposed_cycles : sharing_misses);
    const std::uint32_t line_bytes = run.machine.caches.l1d.value_or(CacheGeometry{}).line_bytes;
    std::vector<SharedLineView> views;
    for (const SharedLine& line : run.shared_lines) {
        const double weight = count_of(line.counts, is_timed ? event_of(Wait::sharing) : sharing_misses);
        const std::string kind{name_of(line.sharing)};
        views.push_back({total > 0 ? weight / total : 0,
                         line.sharing == SharingKind::hand_over ? kind : kind + " sharing", data_of(line),
                         uses_of(line), advice_on(line, line_bytes), &line, is_timed});
    }
    return views;
}

}  // namespace countersign::report
