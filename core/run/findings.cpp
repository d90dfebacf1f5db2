#include "findings.hpp"

#include "support/text.hpp"

#include <algorithm>

namespace countersign {
namespace {

const Finding* finding_named(const Run& run, const std::string& name) {
    const auto found = std::ranges::find(run.findings, name, &Finding::name);
    return found == run.findings.end() ? nullptr : &*found;
}

std::optional<CacheGeometry> whole_geometry(std::optional<double> size, std::optional<double> ways, double line) {
    if (!size || !ways ||
        !(*ways >= 1 && *ways <= 1024 && line >= 1 && line <= 4096 && *size >= *ways * line && *size < 0x1p53))
        return std::nullopt;
    CacheGeometry geometry{static_cast<std::uint64_t>(*size), static_cast<std::uint32_t>(*ways),
                           static_cast<std::uint32_t>(line)};
    geometry.size_bytes = geometry.sets() * geometry.ways * geometry.line_bytes;
    return geometry;
}

}  // namespace

std::string setting_text(const Setting& setting) {
    std::vector<std::string> assignments;
    for (const auto& [name, value] : setting) assignments.push_back(name + '=' + value);
    return joined(assignments, " ");
}

std::optional<double> found_value(const Run& run, const std::string& name, Confidence least) {
    const Finding* const finding = finding_named(run, name);
    return finding != nullptr && finding->confidence <= least ? finding->value : std::nullopt;
}

Caches probed_caches(const Run& probe) {
    const std::optional<double> line = found_value(probe, "line_size", Confidence::high);
    if (!line) return {};
    const auto inner = [&](const std::string& level) {
        return whole_geometry(found_value(probe, level + ".size", Confidence::high),
                              found_value(probe, level + ".ways", Confidence::high), *line);
    };
    constexpr double usual_ways = 16;
    const Finding* const ways = finding_named(probe, "llc.ways");
    return {.l1d = inner("l1d"),
            .l2 = inner("l2"),
            .llc = whole_geometry(found_value(probe, "llc.size", Confidence::low),
                                  ways != nullptr ? ways->claimed.value_or(usual_ways) : usual_ways, *line)};
}

}  // namespace countersign
