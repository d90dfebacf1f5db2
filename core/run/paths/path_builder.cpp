#include "path_builder.hpp"

#include "support/lists.hpp"

namespace countersign {
namespace {

template <class Indexes, class Item>
std::uint32_t index_of(Indexes& indexes, typename Indexes::key_type key, std::vector<Item>& items, const Item& item) {
    const auto [known, is_new] = indexes.try_emplace(std::move(key), static_cast<std::uint32_t>(items.size()));
    if (is_new) items.push_back(item);
    return known->second;
}

}  // namespace

std::uint32_t PathBuilder::add_frame(const CallFrame& frame) {
    return index_of(frames_, {frame.line, frame.function, frame.file, frame.module, frame.is_inlined, frame.is_library},
                    paths_.frames, frame);
}

std::uint32_t PathBuilder::add_path(std::optional<std::uint32_t> caller, std::uint32_t frame) {
    if (caller && paths_.tree[*caller].frame == frame) return *caller;
    const std::uint32_t index = path_numbers_({key_word(caller), frame});
    if (index == paths_.tree.size()) paths_.tree.push_back({caller, frame});
    return index;
}

std::uint32_t PathBuilder::add_object(const ObjectName& object) {
    return index_of(objects_, object, paths_.objects, object);
}

std::optional<std::uint32_t> PathBuilder::add_regions(std::vector<std::string> names) {
    if (names.empty()) return std::nullopt;
    std::ranges::sort(names);
    names.erase(std::ranges::unique(names).begin(), names.end());
    return index_of(region_sets_, names, paths_.region_sets, names);
}

std::uint32_t PathBuilder::add_row(const PathRow& row) {
    const std::uint32_t index =
        row_numbers_({row.path, key_word(row.object), key_word(row.regions), key_word(row.thread)});
    if (index == paths_.rows.size()) paths_.rows.push_back(row);
    return index;
}

void PathBuilder::add_all(const CallPaths& paths, const std::vector<bool>& wanted) {
    const auto is_wanted = [&](std::size_t row) { return wanted.empty() || wanted[row]; };
    std::vector<bool> is_used(paths.tree.size());
    for (std::size_t row = 0; row < paths.rows.size(); ++row)
        for (std::optional path = paths.rows[row].path; is_wanted(row) && path && !is_used[*path];
             path = paths.tree[*path].caller)
            is_used[*path] = true;

    std::vector<std::optional<std::uint32_t>> frames(paths.frames.size());
    std::vector<std::uint32_t> tree(paths.tree.size());
    for (std::size_t i = 0; i < tree.size(); ++i) {
        if (!is_used[i]) continue;
        const auto [caller, frame] = paths.tree[i];
        std::optional<std::uint32_t>& own = frames[frame];
        if (!own) own = add_frame(paths.frames[frame]);
        tree[i] = add_path(caller ? std::optional{tree[*caller]} : std::nullopt, *own);
    }
    const std::vector objects = mapped(paths.objects, [&](const ObjectName& object) { return add_object(object); });
    const std::vector regions = mapped(paths.region_sets, [&](const auto& names) { return add_regions(names); });
    std::vector<std::uint32_t> rows(paths.rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i)
        if (const PathRow& row = paths.rows[i]; is_wanted(i))
            rows[i] = add_row({tree[row.path], row.object ? std::optional{objects[*row.object]} : std::nullopt,
                               row.regions ? regions[*row.regions] : std::nullopt, row.thread});
    for (const auto& [event, counts] : paths.counts) {
        PathCounts& sum = counts_of(event);
        for (std::size_t i = 0; i < counts.rows.size(); ++i)
            if (is_wanted(counts.rows[i])) sum.add(rows[counts.rows[i]], counts.values[i]);
    }
    // A thousand ranks must take no more memory than two.
    if (std::ranges::any_of(paths_.counts,
                            [&](const auto& of) { return of.second.rows.size() > 2 * paths_.rows.size(); }))
        add_up_counts();
}

void PathBuilder::add_up_counts() {
    // By row: its place in the event's lists, plus one.
    std::vector<std::uint32_t> places(paths_.rows.size());
    for (auto& [event, counts] : paths_.counts) {
        std::uint32_t kept = 0;
        for (std::size_t i = 0; i < counts.rows.size(); ++i) {
            if (std::uint32_t& place = places[counts.rows[i]]; place != 0) {
                counts.values[place - 1] += counts.values[i];
            } else {
                counts.rows[kept] = counts.rows[i];
                counts.values[kept] = counts.values[i];
                place = ++kept;
            }
        }
        counts.rows.resize(kept);
        counts.values.resize(kept);
        for (const std::uint32_t row : counts.rows) places[row] = 0;
    }
}

CallPaths PathBuilder::finish() {
    add_up_counts();
    return std::move(paths_);
}

}  // namespace countersign
