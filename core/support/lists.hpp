#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <vector>

namespace countersign {

/// What `project`, a function or a member, gives for each item.
template <class Items, class Project>
[[nodiscard]] auto mapped(const Items& items, const Project& project) {
    std::vector<std::remove_cvref_t<decltype(std::invoke(project, *std::begin(items)))>> results;
    results.reserve(std::size(items));
    for (const auto& item : items) results.push_back(std::invoke(project, item));
    return results;
}

/// Pointers to the items, in a list for each key that `key_of` gives. The lists are in order of first appearance.
template <class Item, class KeyOf>
[[nodiscard]] std::vector<std::vector<const Item*>> grouped(const std::vector<Item>& items, const KeyOf& key_of) {
    std::vector<std::vector<const Item*>> groups;
    std::map<std::remove_cvref_t<std::invoke_result_t<KeyOf, const Item&>>, std::size_t> indexes;
    auto group = indexes.end();
    for (const Item& item : items) {
        // Most items follow one of their own group.
        const auto& key = std::invoke(key_of, item);
        if (group == indexes.end() || group->first != key)
            group = indexes.try_emplace(indexes.end(), key, groups.size());
        if (group->second == groups.size()) groups.emplace_back();
        groups[group->second].push_back(&item);
    }
    return groups;
}

template <class Item>
void add_once(std::vector<Item>& items, const Item& item) {
    if (std::ranges::find(items, item) == items.end()) items.push_back(item);
}

}  // namespace countersign
