#include "sums.hpp"

#include <countersign/hotspots.hpp>
#include <countersign/paths.hpp>
#include "call_graph.hpp"
#include "support/lists.hpp"
#include "support/numbering.hpp"

#include <cmath>
#include <numeric>

namespace countersign {
namespace {

constexpr std::size_t most_parts_of_site = 3;
constexpr double least_share_of_site = 0.05;

/// Keeps the noise of floating point out of the saved run.
double rounded(double count) { return std::round(count * 100) / 100; }

/// Calls `add(row, count)`.
template <class Add>
void for_each_count(const PathCounts& counts, const Add& add) {
    for (std::size_t i = 0; i < counts.rows.size(); ++i) add(counts.rows[i], counts.values[i]);
}

template <class Group>
void add_up(const CallPaths& paths, const std::vector<std::uint32_t>& group_by_row, std::vector<Group>& groups) {
    std::vector<Counts> counts = counts_by_group(paths, group_by_row, groups.size());
    for (std::size_t i = 0; i < groups.size(); ++i) groups[i].counts = std::move(counts[i]);
}

/// Keeps the few heaviest of what makes up a site.
void keep_heaviest(std::map<std::string, double>& parts, double whole) {
    std::vector<std::pair<std::string, double>> heaviest{parts.begin(), parts.end()};
    std::ranges::stable_sort(heaviest, std::greater{}, [](const auto& part) { return part.second; });
    heaviest.resize(std::min(heaviest.size(), most_parts_of_site));
    parts.clear();
    for (const auto& [name, weight] : heaviest)
        if (weight >= least_share_of_site * whole) parts.emplace(name, rounded(weight));
}

/// Adds rows up by the frame at one of their path's ends.
class SiteSums {
public:
    SiteSums(const CallPaths& paths, std::uint32_t PathEnds::* end, const std::string& ranking)
        : paths_{paths}, ends_{ends_of(paths)}, end_{end}, weights_{counts_by_row(paths, ranking)} {
        group_rows();
    }

    [[nodiscard]] std::vector<Site> heaviest(std::size_t most) {
        std::vector<double> sums(groups_.size());
        for (std::size_t row = 0; row < weights_.size(); ++row) sums[group_by_row_[row]] += weights_[row];
        std::vector<const Groups::value_type*> order = mapped(groups_, [](const auto& group) { return &group; });
        std::ranges::stable_sort(order, std::greater{}, [&](const auto* group) { return sums[group->second]; });
        order.resize(std::min(order.size(), most));

        std::vector<Site> sites;
        std::vector<std::uint32_t> places(groups_.size(), no_group);
        for (const auto* group : order) {
            const auto& [function, file, line, inlined_into, module, thread] = group->first;
            places[group->second] = static_cast<std::uint32_t>(sites.size());
            sites.push_back(
                {std::string{function}, std::string{file}, line, std::string{inlined_into}, std::string{module}});
            sites.back().thread = thread;
        }
        for (std::uint32_t& group : group_by_row_) group = places[group];
        add_up(paths_, group_by_row_, sites);
        describe(sites);
        for (std::size_t i = 0; i < sites.size(); ++i) {
            for (auto* parts : {&sites[i].data, &sites[i].library}) keep_heaviest(*parts, sums[order[i]->second]);
            sites[i].line_use = line_use_of(sites[i].counts);
        }
        return sites;
    }

private:
    using Groups = std::map<std::tuple<std::string_view, std::string_view, std::uint32_t, std::string_view,
                                       std::string_view, std::optional<std::uint32_t>>,
                            std::uint32_t>;

    [[nodiscard]] std::uint32_t frame_of(std::uint32_t path) const { return paths_.tree[path].frame; }

    void group_rows() {
        Numbering<3> seen;
        std::vector<std::uint32_t> group_by_seen;
        for (const PathRow& row : paths_.rows) {
            const PathEnds& ends = ends_[row.path];
            // A line of the user's is one row, wherever it was inlined.
            const std::uint32_t frame = frame_of(ends.*end_);
            const std::uint32_t symbol = end_ == &PathEnds::own ? frame : frame_of(ends.symbol);
            const std::uint32_t index = seen({frame, symbol, key_word(row.thread)});
            if (index == group_by_seen.size()) {
                const CallFrame& at = paths_.frames[frame];
                const std::string_view into = paths_.frames[symbol].function;
                const Groups::key_type key{at.function, at.file,   at.line, into == at.function ? "" : into,
                                           at.module,   row.thread};
                group_by_seen.push_back(groups_.try_emplace(key, groups_.size()).first->second);
            }
            group_by_row_.push_back(group_by_seen[index]);
        }
    }

    /// Calls `visit(site, part, weight)` for each value that `part_of(row)` has within a site.
    template <class PartOf, class Visit>
    void for_each_part(const PartOf& part_of, const Visit& visit) const {
        Numbering<2> parts;
        std::vector<double> sums;
        for (std::size_t row = 0; row < weights_.size(); ++row) {
            const std::optional<std::uint32_t> part = part_of(paths_.rows[row]);
            if (group_by_row_[row] == no_group || !part) continue;
            const std::uint32_t index = parts({group_by_row_[row], *part});
            sums.resize(parts.size());
            sums[index] += weights_[row];
        }
        for (std::uint32_t i = 0; i < parts.size(); ++i) visit(parts.key(i)[0], parts.key(i)[1], sums[i]);
    }

    void describe(std::vector<Site>& sites) const {
        for_each_part([](const PathRow& row) { return row.object; },
                      [&](std::uint32_t site, std::uint32_t object, double weight) {
                          sites[site].data[paths_.objects[object].name] += weight;
                      });
        std::vector<double> heaviest(sites.size(), -1);
        for_each_part([&](const PathRow& row) { return frame_of(ends_[row.path].site); },
                      [&](std::uint32_t index, std::uint32_t frame, double weight) {
                          const CallFrame& at = paths_.frames[frame];
                          Site& site = sites[index];
                          if (at.function != site.function) site.library[at.function] += weight;
                          if (weight <= heaviest[index]) return;
                          heaviest[index] = weight;
                          site.stride_bytes = at.stride_bytes;
                      });
    }

    const CallPaths& paths_;
    std::vector<PathEnds> ends_;
    std::uint32_t PathEnds::* end_;
    /// By row.
    std::vector<double> weights_;
    Groups groups_;
    std::vector<std::uint32_t> group_by_row_;
};

}  // namespace

std::vector<double> counts_by_row(const CallPaths& paths, const std::string& event) {
    std::vector<double> by_row(paths.rows.size());
    if (const auto found = paths.counts.find(event); found != paths.counts.end())
        for_each_count(found->second, [&](std::uint32_t row, double count) { by_row[row] += count; });
    return by_row;
}

std::vector<Counts> counts_by_group(const CallPaths& paths, const std::vector<std::uint32_t>& group_by_row,
                                    std::size_t groups) {
    const std::size_t events = paths.counts.size();
    std::vector<double> sums(groups * events);
    for (std::size_t column = 0; const auto& [event, counts] : paths.counts) {
        for_each_count(counts, [&](std::uint32_t row, double count) {
            if (group_by_row[row] != no_group) sums[group_by_row[row] * events + column] += count;
        });
        ++column;
    }
    std::vector<Counts> all(groups);
    for (auto sum = sums.begin(); Counts & group : all)
        for (const auto& [event, counts] : paths.counts) group.emplace_hint(group.end(), event, rounded(*sum++));
    return all;
}

void add_up_paths(Run& run, const std::string& ranking) {
    run.sites = SiteSums{run.paths, &PathEnds::site, ranking}.heaviest(no_group);
    run.objects.clear();
    std::vector<std::uint32_t> places(run.paths.objects.size(), no_group);
    const std::vector object_by_row = mapped(run.paths.rows, [&](const PathRow& row) {
        if (!row.object) return no_group;
        if (places[*row.object] == no_group) {
            places[*row.object] = static_cast<std::uint32_t>(run.objects.size());
            run.objects.push_back({run.paths.objects[*row.object]});
        }
        return places[*row.object];
    });
    add_up(run.paths, object_by_row, run.objects);
    std::ranges::stable_sort(run.objects, std::greater{},
                             [&](const DataObject& object) { return count_of(object.counts, ranking); });
    for (DataObject& object : run.objects) object.line_use = line_use_of(object.counts);
}

std::vector<Site> own_sites(const Run& run, const std::string& event, std::size_t most) {
    if (!run.paths.rows.empty()) return SiteSums{run.paths, &PathEnds::own, event}.heaviest(most);
    std::vector<const Site*> order = mapped(run.sites, [](const Site& site) { return &site; });
    std::ranges::stable_sort(order, std::greater{}, [&](const Site* site) { return count_of(site->counts, event); });
    order.resize(std::min(order.size(), most));
    return mapped(order, [](const Site* site) { return *site; });
}

}  // namespace countersign
