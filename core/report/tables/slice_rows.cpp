#include "slice_rows.hpp"

namespace countersign {

std::vector<SliceRows> rows_by_slice(const Run& run) {
    std::vector<SliceRows> slices;
    std::map<Slice, std::size_t> index;
    const auto rows_of = [&](const Slice& slice) -> SliceRows& {
        const auto [entry, is_new] = index.try_emplace(slice, slices.size());
        if (is_new) slices.push_back({slice});
        return slices[entry->second];
    };
    for (const Reading& reading : run.readings) rows_of(reading).readings.push_back(&reading);
    for (const Metric& metric : run.metrics) rows_of(metric).metrics.push_back(&metric);
    for (const RegionCalls& region : run.regions) rows_of(region).calls = static_cast<double>(region.calls);
    return slices;
}

}  // namespace countersign
