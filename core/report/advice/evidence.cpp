#include "evidence.hpp"

#include "report/layout/sizes.hpp"
#include "report/views.hpp"
#include "run/layouts.hpp"
#include "run/paths/call_graph.hpp"
#include "run/paths/sums.hpp"
#include "support/lists.hpp"
#include "support/numbering.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <numeric>

namespace countersign::report {

std::vector<Use> uses_of(const Run& run) {
    constexpr double least_share = 0.002;
    const CallPaths& paths = run.paths;
    const std::vector<PathEnds> ends = ends_of(paths);
    const std::vector<double> weights = counts_by_row(paths, exposed_cycles);
    const double least = least_share * std::reduce(weights.begin(), weights.end());

    // By object, frame, and whether that is the site itself.
    Numbering<3> exact;
    std::vector<double> exact_weights;
    std::vector<std::uint32_t> group_by_row;
    for (std::size_t row = 0; const PathRow& of : paths.rows) {
        const PathEnds& end = ends[of.path];
        group_by_row.push_back(exact({key_word(of.object), paths.tree[end.own].frame, end.own == end.site ? 1U : 0U}));
        exact_weights.resize(exact.size());
        exact_weights[group_by_row.back()] += weights[row++];
    }
    std::vector<std::uint32_t> order(exact.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](std::uint32_t group) { return exact_weights[group]; });

    std::map<std::reference_wrapper<const ObjectName>, const DataObject*, std::less<ObjectName>> objects;
    for (const DataObject& object : run.objects) objects.emplace(object, &object);
    std::vector<Use> uses;
    std::vector<std::uint32_t> use_by_group(exact.size(), no_group);
    // By object plus one, once it has a use that is not light.
    std::map<std::uint32_t, std::uint32_t> light_uses;
    for (const std::uint32_t group : order) {
        const auto [object, frame_index, is_site] = exact.key(group);
        const CallFrame& frame = paths.frames[frame_index];
        const bool is_light = exact_weights[group] <= least;
        if (frame.is_library || frame.function.starts_with('[') || (is_light && !light_uses.contains(object))) continue;
        const auto next = static_cast<std::uint32_t>(uses.size());
        std::uint32_t& light_use = light_uses.try_emplace(object, no_group).first->second;
        if (is_light && light_use == no_group) light_use = next;
        use_by_group[group] = is_light ? light_use : next;
        if (use_by_group[group] != next) continue;
        const auto found = object != 0 ? objects.find(paths.objects[object - 1]) : objects.end();
        uses.push_back({&frame, found != objects.end() ? found->second : nullptr,
                        is_site != 0 && !is_light ? frame.stride_bytes : 0});
    }
    for (std::uint32_t& group : group_by_row) group = use_by_group[group];
    std::vector<Counts> counts = counts_by_group(paths, group_by_row, uses.size());
    for (std::size_t i = 0; i < uses.size(); ++i) uses[i].counts = std::move(counts[i]);
    return uses;
}

Counts counts_of(const Uses& uses) {
    Counts sum;
    for (const Use* use : uses) add_counts(sum, use->counts);
    return sum;
}

std::vector<const DataObject*> objects_of(const Uses& uses) {
    std::vector<const DataObject*> objects;
    for (const Use* use : uses)
        if (use->object != nullptr) add_once(objects, use->object);
    return objects;
}

Subject::Subject(Uses of) : ObjectLayout{*of.front()->object}, uses{std::move(of)}, counts{counts_of(uses)} {
    for (const DataObject* object : objects_of(uses)) {
        if (object == uses.front()->object) continue;
        const std::uint64_t together = bytes.value_or(0) + object->bytes.value_or(0);
        add_layout(*this, *object);
        bytes = together;
    }
    line_use = line_use_of(counts);
}

bool Subject::has_nodes() const {
    constexpr std::uint64_t many = 256;
    const std::uint64_t one = node ? node->bytes : element_bytes.value_or(0);
    return blocks >= many && largest_block_bytes < 2 * one;
}

double Subject::pitch_bytes() const {
    const std::uint64_t one = node ? node->bytes : element_bytes.value_or(0);
    return static_cast<double>(has_nodes() ? heap_pitch_bytes(one) : one);
}

std::string Subject::name() const { return type.empty() ? object_names(uses) : '`' + short_type(type) + '`'; }

std::string listed(std::vector<std::string> names, std::size_t most) {
    if (names.size() > most + 1) {
        names[most] = fmt::format("{} more", names.size() - most);
        names.resize(most + 1);
    }
    if (names.size() < 2) return joined(names, "");
    const std::string last = std::move(names.back());
    names.pop_back();
    return joined(names, ", ") + " and " + last;
}

std::string object_names(const Uses& uses) {
    return listed(mapped(objects_of(uses), [](const DataObject* object) {
        return object->kind == ObjectKind::global ? '`' + short_function(object->name) + '`' : "the " + object->name;
    }));
}

}  // namespace countersign::report
