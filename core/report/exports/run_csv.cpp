#include <countersign/table.hpp>
#include "support/statistics.hpp"

#include <fmt/core.h>

namespace countersign {
namespace {

template <class Number>
Cell csv_number(const std::optional<Number>& number) {
    return {number ? fmt::format("{}", *number) : ""};
}

}  // namespace

std::string to_csv(const Run& run, bool with_header) {
    Table table;
    if (with_header)
        table.header = {"type", "backend", "region", "name", "value",         "quality", "thread",
                        "cpu",  "socket",  "rank",   "time", "running_share", "spread",  "reason"};
    const auto add = [&](const char* type, const Slice& slice, const std::string& name, const Value& value,
                         std::optional<double> noise = {}) -> std::vector<Cell>& {
        return table.rows.emplace_back(std::vector<Cell>{{type},
                                                         {slice.backend},
                                                         {slice.region.value_or("")},
                                                         {name},
                                                         csv_number(value.value),
                                                         {std::string{name_of(value.quality)}},
                                                         csv_number(slice.thread),
                                                         csv_number(slice.cpu),
                                                         csv_number(slice.socket),
                                                         csv_number(slice.rank),
                                                         csv_number(slice.time),
                                                         csv_number(value.running_share),
                                                         csv_number(noise),
                                                         {value.obstacle().text()}});
    };
    constexpr std::size_t value_column = 4;
    constexpr std::size_t quality_column = 5;
    for (const Reading& reading : run.readings)
        add("event", reading, reading.event, reading,
            reading.samples.empty() ? std::nullopt : std::optional{spread(reading.samples)});
    for (const Metric& metric : run.metrics)
        add(metric.kind == MetricKind::number ? "metric" : name_of(metric.kind).data(), metric, metric.name, metric);
    for (const RegionCalls& region : run.regions)
        add("calls", region, "calls", Value::of(static_cast<double>(region.calls), Quality::counted));
    for (const Finding& finding : run.findings)
        add("finding", {}, finding.name, finding).back().text = fmt::format(
            "confidence {}{}{}", name_of(finding.confidence), finding.reason.empty() ? "" : ": ", finding.reason);
    for (const Verdict& verdict : run.verdicts) {
        std::vector<Cell>& row = add("verdict", {.region = verdict.region}, verdict.event, {.reason = verdict.reason});
        row[value_column].text = name_of(verdict.verdict);
        row[quality_column] = {};
    }
    for (const std::string& caveat : run.caveats) add("caveat", {}, "", {.reason = caveat})[quality_column] = {};
    return table.csv();
}

}  // namespace countersign
