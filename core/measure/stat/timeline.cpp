#include "timeline.hpp"

#include <algorithm>

namespace countersign {
namespace {

constexpr std::chrono::milliseconds longest_batch{200};

void clear_rows(Run& run) {
    run.readings.clear();
    run.metrics.clear();
}

}  // namespace

Timeline::Timeline(const Pass& pass, const TallyRows& rows, Run& run) : pass_{pass}, rows_{rows}, run_{run} {
    if (pass.request.on_intervals) batch_ = run;
}

void Timeline::add(std::vector<Tally> totals, std::chrono::nanoseconds since_start) {
    waiting_.push_back({std::move(totals), since_start});
    const bool is_first = previous_.tallies.empty();
    if (is_first || since_start + *pass_.request.interval - previous_.since_start > longest_batch) hand_on();
}

void Timeline::withdraw(const Obstacle& why) {
    for (std::size_t counter = 0; counter < pass_.plan.counters.size(); ++counter) missing_[counter] = why;
}

void Timeline::hand_on() {
    const std::size_t count = waiting_.size();
    for (Totals& totals : waiting_) add_rows((pass_.request.on_intervals ? batch_ : run_).readings, std::move(totals));
    waiting_.clear();
    if (batch_.readings.empty()) return;

    if (!batch_.definitions.empty()) compute_metrics(batch_);
    if (intervals_.size() < count) {
        Run blank;
        blank.command = run_.command;
        blank.machine = run_.machine;
        blank.rank = run_.rank;
        intervals_.resize(count, blank);
    }
    std::map<double, Run*> interval_at;
    for (Reading& reading : batch_.readings) {
        Run*& interval = interval_at[*reading.time];
        if (interval == nullptr) interval = &intervals_[interval_at.size() - 1];
        interval->readings.push_back(std::move(reading));
    }
    // The totals carry the recipes, and say once why a metric's events cannot be counted.
    for (Metric& metric : batch_.metrics)
        if (metric.value) interval_at.at(*metric.time)->metrics.push_back(std::move(metric));
    pass_.request.on_intervals(std::span{intervals_}.first(interval_at.size()));

    clear_rows(batch_);
    std::ranges::for_each(intervals_, clear_rows);
}

void Timeline::add_rows(std::vector<Reading>& readings, Totals totals) {
    std::vector<Tally>& added = previous_.tallies;
    added.resize(totals.tallies.size());
    std::ranges::transform(totals.tallies, added, added.begin(), std::minus<>{});
    const double time = std::chrono::duration<double>{totals.since_start}.count();
    rows_.add(readings, added, missing_, time);
    if (pass_.times) rows_.add_elapsed(readings, totals.since_start - previous_.since_start, time);
    previous_ = std::move(totals);
}

}  // namespace countersign
