#include "layouts.hpp"

#include <countersign/hotspots.hpp>

#include <algorithm>
#include <cmath>

namespace countersign {

double misses_at(const MissCurve& curve, double bytes) {
    if (curve.empty()) return 0;
    const auto larger = std::ranges::find_if(curve.begin() + 1, curve.end(), [&](const MissPoint& point) {
        return static_cast<double>(point.bytes) > bytes;
    });
    return static_cast<double>(larger[-1].misses);
}

std::optional<std::uint64_t> working_set_bytes(const MissCurve& curve) {
    if (curve.empty() || curve.front().misses / 2 <= curve.back().misses) return std::nullopt;
    const std::uint64_t enough = curve.back().misses + (curve.front().misses - curve.back().misses) / 10;
    return std::ranges::find_if(curve, [&](const MissPoint& point) { return point.misses <= enough; })->bytes;
}

std::optional<double> line_use_of(const Counts& counts) {
    const double fetched = count_of(counts, fetched_bytes);
    return fetched > 0 ? std::optional{std::round(1e4 * count_of(counts, used_bytes) / fetched) / 1e4} : std::nullopt;
}

void add_curve(MissCurve& sum, const MissCurve& more) {
    if (sum.empty() || more.empty()) return sum.clear();
    std::map<std::uint64_t, double> misses;
    for (const MissCurve* curve : {&std::as_const(sum), &more})
        for (const MissPoint& point : *curve) {
            const auto bytes = static_cast<double>(point.bytes);
            if (point.bytes >= std::max(sum.front().bytes, more.front().bytes))
                misses[point.bytes] = misses_at(sum, bytes) + misses_at(more, bytes);
        }
    sum.clear();
    for (const auto& [bytes, count] : misses) sum.push_back({bytes, static_cast<std::uint64_t>(count)});
}

void add_layout(ObjectLayout& sum, const ObjectLayout& more) {
    sum.bytes = std::max(sum.bytes, more.bytes);
    sum.largest_block_bytes = std::max(sum.largest_block_bytes, more.largest_block_bytes);
    sum.blocks = sum.blocks && more.blocks ? std::optional{*sum.blocks + *more.blocks} : std::nullopt;
    sum.step_bytes = std::min(sum.step_bytes, more.step_bytes);
    add_curve(sum.miss_curve, more.miss_curve);
    if (sum.type != more.type || sum.element_bytes != more.element_bytes) {
        sum = {.bytes = sum.bytes,
               .blocks = sum.blocks,
               .largest_block_bytes = sum.largest_block_bytes,
               .miss_curve = std::move(sum.miss_curve)};
        return;
    }
    if (sum.node && more.node) sum.node->accesses += more.node->accesses;
    const auto place_of = [](const ObjectField& field) { return std::pair{field.offset, field.bytes}; };
    if (!std::ranges::equal(sum.element_fields, more.element_fields, {}, place_of, place_of))
        sum.element_fields.clear();
    for (std::size_t i = 0; i < sum.element_fields.size(); ++i)
        sum.element_fields[i].accesses += more.element_fields[i].accesses;
}

}  // namespace countersign
