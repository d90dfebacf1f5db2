#include "support/lists.hpp"
#include "support/statistics.hpp"
#include "trial.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace countersign::sweep {
namespace {

/// The repeat with the median value speaks for all, with `high` confidence only if all had it and agree.
Finding agreed_finding(const Finding& first, const std::vector<Run>& repeats) {
    std::vector<Finding> answers;
    std::vector<double> values;
    for (const Run& run : repeats) {
        const auto finding = std::ranges::find(run.findings, first.name, &Finding::name);
        if (finding == run.findings.end() || !finding->value) continue;
        answers.push_back(*finding);
        values.push_back(*finding->value);
    }
    if (answers.empty()) return first;
    std::ranges::sort(answers, {}, &Finding::value);
    Finding finding = answers[(answers.size() - 1) / 2];
    const auto confident = std::ranges::count(answers, Confidence::high, &Finding::confidence);
    if (confident < std::ssize(repeats) || spread(values) > 0.01) finding.confidence = Confidence::low;
    if (repeats.size() > 1)
        finding.note += fmt::format("{}±{:.1f}% over {} repeats", finding.note.empty() ? "" : "; ",
                                    100 * spread(values), values.size());
    return finding;
}

Finding verdict_on(const std::string& event, const Run& run) {
    Finding finding;
    finding.name = event;
    finding.unit = "yes/no";
    double worst_deviation = -1;
    Quality quality = Quality::counted;
    for (const Expectation& expected : run.expectations) {
        const Reading* const reading = expected.event == event ? run.reading(event, expected.region) : nullptr;
        if (reading == nullptr) continue;
        if (!reading->value) {
            static_cast<Value&>(finding) = *reading;
            finding.note.clear();
            return finding;
        }
        quality = std::max(quality, reading->quality);
        const double deviation = std::abs(*reading->value - expected.count) / expected.accesses;
        if (deviation <= worst_deviation) continue;
        worst_deviation = deviation;
        finding.note =
            fmt::format("furthest off in {}: {:.0f} for {:.0f}", expected.region, *reading->value, expected.count);
    }
    // Real caches are not LRU and have other users, so hardware gets more room, and a near miss proves little.
    const double tolerance = quality == Quality::simulated ? 0.01 : 0.1;
    static_cast<Value&>(finding) = Value::of(worst_deviation <= tolerance ? 1 : 0, quality);
    const bool clear = worst_deviation <= tolerance || quality == Quality::simulated;
    finding.confidence = clear ? Confidence::high : Confidence::low;
    return finding;
}

}  // namespace

std::vector<Finding> conclusions_of(const std::vector<Run>& repeats) {
    std::vector<Finding> findings =
        mapped(repeats.front().findings, [&](const Finding& finding) { return agreed_finding(finding, repeats); });
    if (repeats.front().expectations.empty()) return findings;

    const Run combined = combine_repeats(repeats);
    for (const Expectation& expected : combined.expectations)
        if (combined.reading(expected.event, expected.region) != nullptr &&
            std::ranges::count(findings, expected.event, &Finding::name) == 0)
            findings.push_back(verdict_on(expected.event, combined));
    return findings;
}

}  // namespace countersign::sweep
