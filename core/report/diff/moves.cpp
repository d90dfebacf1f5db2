// Finds the functions and the call paths that account for a change.

#include "run/function_names.hpp"
#include "run/paths/call_graph.hpp"
#include "side.hpp"
#include "support/lists.hpp"
#include "support/numbering.hpp"

#include <algorithm>
#include <numeric>

namespace countersign {
namespace {

constexpr std::size_t most_functions_per_event = 5;
constexpr std::size_t most_paths_per_event = 3;
/// A function or a path is listed if its change is at least this share of the event's total, and this many events.
constexpr double least_moved_share = 0.001;
constexpr double least_move = 5;

/// For the old run and for the new.
template <class T>
using Both = std::array<T, 2>;

/// Numbers the functions of two runs, so that one keeps its number though its name has changed.
class MatchedFunctions {
public:
    explicit MatchedFunctions(const Both<const Run*>& runs) {
        Both<std::set<std::string_view>> unmatched;
        for (std::size_t side = 0; side < runs.size(); ++side) {
            for (const Site& site : runs[side]->sites) unmatched[side].insert(site.function);
            for (const CallFrame& frame : runs[side]->paths.frames) unmatched[side].insert(frame.function);
        }
        match(unmatched, [](std::string_view name) { return std::string{name}; });
        match(unmatched, [](std::string_view name) { return std::string{without_parameters(name)}; });
        match(unmatched, bare_name);
        for (const auto& names : unmatched)
            for (const std::string_view name : names) add({name, name});
    }

    [[nodiscard]] std::uint32_t number_of(std::string_view function) const { return numbers_.at(function); }
    /// The new one.
    [[nodiscard]] std::string name_of(std::size_t number) const { return std::string{names_[number]}; }
    [[nodiscard]] std::size_t size() const { return names_.size(); }

private:
    /// Two are one function if each is the only one of its run with that key.
    template <class KeyOf>
    void match(Both<std::set<std::string_view>>& unmatched, const KeyOf& key_of) {
        std::map<std::string, Both<std::vector<std::string_view>>> by_key;
        for (std::size_t side = 0; side < unmatched.size(); ++side)
            for (const std::string_view name : unmatched[side]) by_key[key_of(name)][side].push_back(name);
        for (const auto& [key, names] : by_key) {
            if (names[0].size() != 1 || names[1].size() != 1) continue;
            add({names[0].front(), names[1].front()});
            for (std::size_t side = 0; side < names.size(); ++side) unmatched[side].erase(names[side].front());
        }
    }

    void add(const Both<std::string_view>& names) {
        for (const std::string_view name : names) numbers_[name] = static_cast<std::uint32_t>(names_.size());
        names_.push_back(names[1]);
    }

    std::map<std::string_view, std::uint32_t> numbers_;
    std::vector<std::string_view> names_;
};

/// Numbers the series of the user's functions on the paths of two runs. Lines move between builds, so they are no part
/// of it.
class MatchedPaths {
public:
    MatchedPaths(const Both<const Run*>& runs, const MatchedFunctions& functions) : runs_{runs}, functions_{functions} {
        for (std::size_t side = 0; side < runs.size(); ++side) {
            const CallPaths& paths = runs[side]->paths;
            const std::vector by_frame =
                mapped(paths.frames, [&](const CallFrame& frame) { return functions.number_of(frame.function); });
            for (const auto& [caller, frame] : paths.tree) {
                const std::uint32_t outer = caller ? by_path_[side][*caller] : none_;
                const bool is_left_out = paths.frames[frame].is_library || numbers_.key(outer)[1] == by_frame[frame];
                by_path_[side].push_back(is_left_out ? outer : numbers_({outer, by_frame[frame]}));
            }
        }
    }

    /// By number. What no function of the user's led to is left out.
    [[nodiscard]] std::vector<Both<double>> counts_of(const std::string& event) const {
        std::vector<Both<double>> counts(numbers_.size());
        for (std::size_t side = 0; side < runs_.size(); ++side)
            for (std::size_t path = 0; const double count : counts_by_path(runs_[side]->paths, event))
                counts[by_path_[side][path++]][side] += count;
        counts[none_] = {};
        return counts;
    }

    [[nodiscard]] std::vector<std::string> names_of(std::uint32_t number) const {
        std::vector<std::string> names;
        for (; number != none_; number = numbers_.key(number)[0])
            names.push_back(functions_.name_of(numbers_.key(number)[1]));
        std::ranges::reverse(names);
        return names;
    }

private:
    Both<const Run*> runs_;
    const MatchedFunctions& functions_;
    /// Of a shorter series and one more function.
    Numbering<2> numbers_;
    std::uint32_t none_ = numbers_({~0U, ~0U});
    Both<std::vector<std::uint32_t>> by_path_;
};

/// Indexes into `counts`. Those that moved the way the total did come first.
std::vector<std::uint32_t> most_moved(const std::vector<Both<double>>& counts, const Change& change, std::size_t most) {
    // A share of the samples of time wavers more than a count of anything does.
    const double least_share = change.event.ends_with("_cycles") ? 10 * least_moved_share : least_moved_share;
    const auto growth_of = [&](std::uint32_t index) { return counts[index][1] - counts[index][0]; };
    std::vector<std::uint32_t> moved;
    for (std::uint32_t index = 0; index < counts.size(); ++index)
        if (std::abs(growth_of(index)) > std::max(least_move, least_share * change.old_value.value_or(0)))
            moved.push_back(index);
    const double sign = change.new_value < change.old_value ? -1 : 1;
    std::ranges::stable_sort(moved, std::greater{}, [&](std::uint32_t index) {
        return std::pair{sign * growth_of(index) > 0, std::abs(growth_of(index))};
    });
    moved.resize(std::min(moved.size(), most));
    return moved;
}

}  // namespace

void explain_changes(Diff& diff, const Run& old_run, const Run& new_run, const std::vector<Change>& changes) {
    if (old_run.sites.empty() || new_run.sites.empty()) return;
    const Both<const Run*> runs{&old_run, &new_run};
    const MatchedFunctions functions{runs};
    const MatchedPaths paths{runs, functions};
    for (const Change& change : changes) {
        const auto has_event = [&](const Run* run) { return run->sites.front().counts.contains(change.event); };
        if (change.region || !change.old_value || !std::ranges::all_of(runs, has_event)) continue;
        std::vector<Both<double>> counts(functions.size());
        for (std::size_t side = 0; side < runs.size(); ++side)
            for (const Site& site : runs[side]->sites)
                counts[functions.number_of(site.function)][side] += count_of(site.counts, change.event);
        for (const std::uint32_t index : most_moved(counts, change, most_functions_per_event))
            diff.functions.push_back({functions.name_of(index), change.event, counts[index][0], counts[index][1]});

        if (old_run.paths.rows.empty() || new_run.paths.rows.empty()) continue;
        counts = paths.counts_of(change.event);
        for (const std::uint32_t index : most_moved(counts, change, most_paths_per_event))
            diff.paths.push_back({paths.names_of(index), change.event, counts[index][0], counts[index][1]});
    }
}

}  // namespace countersign
