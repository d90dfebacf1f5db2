#include "call_graph.hpp"

#include <countersign/paths.hpp>

#include <unordered_map>

namespace countersign {

std::vector<PathEnds> ends_of(const CallPaths& paths) {
    // How much of a place for an edit it is.
    const auto rank_of = [&](std::uint32_t path) {
        const CallFrame& frame = paths.frames[paths.tree[path].frame];
        return frame.is_library ? 0 : frame.line == 0 ? 1 : 2;
    };
    std::vector<PathEnds> all;
    all.reserve(paths.tree.size());
    for (const auto& [caller, frame_index] : paths.tree) {
        const auto path = static_cast<std::uint32_t>(all.size());
        const CallFrame& frame = paths.frames[frame_index];
        PathEnds ends{path, path, path};
        if (caller) {
            const PathEnds& outer = all[*caller];
            if (frame.is_inlined) ends.symbol = outer.symbol;
            if (frame.is_inlined && frame.is_library) ends.site = outer.site;
            ends.own = rank_of(outer.own) > rank_of(ends.site) ? outer.own : ends.site;
        }
        all.push_back(ends);
    }
    return all;
}

std::vector<double> counts_by_path(const CallPaths& paths, const std::string& event) {
    std::vector<double> by_path(paths.tree.size());
    if (const auto found = paths.counts.find(event); found != paths.counts.end())
        for (std::size_t i = 0; const std::uint32_t row : found->second.rows)
            by_path[paths.rows[row].path] += found->second.values[i++];
    return by_path;
}

void add_callees(const CallPaths& paths, std::vector<double>& by_path) {
    for (std::size_t path = by_path.size(); path-- > 0;)
        if (const std::optional<std::uint32_t> caller = paths.tree[path].caller) by_path[*caller] += by_path[path];
}

PathFunctions::PathFunctions(const CallPaths& paths) : is_first_entry(paths.tree.size()) {
    std::unordered_map<std::string_view, std::uint32_t> indexes;
    for (const CallFrame& frame : paths.frames) {
        const auto [known, is_new] = indexes.try_emplace(frame.function, static_cast<std::uint32_t>(names.size()));
        if (is_new) names.emplace_back(frame.function);
        by_frame.push_back(known->second);
    }

    // A walk through the tree, depth first, that counts how often each function is open.
    const auto none = static_cast<std::uint32_t>(paths.tree.size());
    std::vector<std::uint32_t> next_callee(none + 1, none);
    std::vector<std::uint32_t> next_sibling(none);
    for (std::uint32_t path = 0; path < none; ++path)
        next_sibling[path] = std::exchange(next_callee[paths.tree[path].caller.value_or(none)], path);
    std::vector<std::uint32_t> open(names.size());
    for (std::uint32_t path = none; path != none || next_callee[none] != none;) {
        if (const std::uint32_t callee = next_callee[path]; callee != none) {
            next_callee[path] = next_sibling[callee];
            path = callee;
            is_first_entry[path] = open[by_frame[paths.tree[path].frame]]++ == 0;
        } else {
            --open[by_frame[paths.tree[path].frame]];
            path = paths.tree[path].caller.value_or(none);
        }
    }
}

std::map<std::string, double> inclusive_counts(const Run& run, const std::string& event) {
    const PathFunctions functions{run.paths};
    std::vector<double> by_path = counts_by_path(run.paths, event);
    add_callees(run.paths, by_path);
    std::vector<double> sums(functions.names.size());
    for (std::size_t path = 0; path < by_path.size(); ++path)
        if (functions.is_first_entry[path]) sums[functions.by_frame[run.paths.tree[path].frame]] += by_path[path];
    std::map<std::string, double> counts;
    for (std::size_t i = 0; i < sums.size(); ++i) counts.emplace(functions.names[i], sums[i]);
    return counts;
}

}  // namespace countersign
