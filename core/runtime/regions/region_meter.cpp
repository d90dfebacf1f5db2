#include "region_meter.hpp"

#include <countersign/countersign.h>
#include "runtime/calibration.hpp"
#include "runtime/unseen.hpp"
#include "support/region_signals.hpp"

#include <sys/single_threaded.h>
#include <unistd.h>

#include <algorithm>

namespace countersign {
namespace {

constexpr const char* calibration_name = "\1calibration";

}  // namespace

template <class Record>
Record& RegionMeter::add_record(std::size_t bytes) {
    auto& record = file_.add<Record>(bytes);
    record.coverage = source_->coverage();
    record.meter = number_;
    return record;
}

RegionMeter::RegionMeter(RegionFile& file, std::shared_ptr<CounterSource> source, std::vector<std::string> inherited)
    : source_{std::move(source)},
      counters_{source_->plan().counters.size()},
      now_(counters_),
      hidden_(counters_),
      file_{file},
      number_{file.next_meter()},
      record_{add_record<records::Meter>(sizeof(records::Meter) + counters_ * sizeof(records::Cost))},
      inherited_{std::move(inherited)} {
    record_.thread = ::gettid();
    record_.kind = records::Kind::meter;
    scopes_.reserve(64);
    last_begun_ = &add_region(calibration_name);
    last_begun_->kind = records::Kind::unfinished;
}

void RegionMeter::calibrate() {
    records::Region& region = *last_begun_;
    add_spare_call();
    add_spare_call();

    const int flags = source_->coverage() == Coverage::process ? COUNTERSIGN_DO_PROCESS : 0;
    const auto cost_of = [&](CallPattern pattern) {
        return typical_cost(*source_, [&](std::span<Tally> counted) {
            std::ranges::fill_n(region.totals(region.calls, counters_).tallies(), std::ssize(counted), Tally{});
            call_in_pattern(pattern, COUNTERSIGN_DO_BEGIN | flags, COUNTERSIGN_DO_END | flags, calibration_name);
            std::copy_n(region.totals(region.calls, counters_).tallies(), counters_, counted.begin());
        });
    };
    const std::vector<double> empty = cost_of(CallPattern::pair);
    const std::vector<double> nested = cost_of(CallPattern::nested_pairs);
    for (std::size_t i = 0; i < counters_; ++i)
        record_.costs(counters_)[i] = {empty[i], std::max(0.0, nested[i] - empty[i]) / 2};
    watches_threads_ = source_->coverage() == Coverage::thread;
    announces_ = source_->simulates() || source_->plan().sampled_region;
}

void RegionMeter::announce(records::Region& region, bool begins) {
    const bool covers_process = source_->coverage() == Coverage::process;
    if (source_->simulates()) return simulation::send_region(region.name(), begins, covers_process);
    if (region.name() == source_->plan().sampled_region)
        unnoticed([&] { RegionSignal{begins, covers_process}.send(); });
}

void RegionMeter::unnoticed(const std::function<void()>& work) {
    if (open_calls_ == 0 || source_->simulates() || !source_->read(now_.data())) return work();
    for (std::size_t i = 0; i < counters_; ++i) hidden_[i] = hidden_[i] - now_[i];
    // If the second snapshot is never taken, the first stands in for it and nothing is hidden.
    const auto finish = [&] {
        source_->read(now_.data());
        for (std::size_t i = 0; i < counters_; ++i) hidden_[i] += now_[i];
        ++markers_;  // The outer halves of the two snapshots cost about as much as one marker.
    };
    try {
        work();
    } catch (...) {
        finish();
        throw;
    }
    finish();
}

std::vector<std::string> RegionMeter::open_names() const {
    std::vector<std::string> names = inherited_;
    for (const Call& call : calls_)
        if (call.region != nullptr) names.emplace_back(call.region->name());
    return names;
}

records::Region& RegionMeter::add_region(std::string_view name) {
    auto& region = add_record<records::Region>(records::Region::size(name.size(), counters_));
    region.text_bytes = static_cast<std::uint32_t>(name.size());
    name.copy(region.text(), name.size());
    // Touched now, so that no enclosing region gets the page fault.
    for (const std::uint64_t calls : {0U, 1U})
        std::fill_n(region.totals(calls, counters_).tallies(), counters_, Tally{});
    table_.insert(region);
    region.kind.store(records::Kind::region, std::memory_order_release);
    return region;
}

records::Region& RegionMeter::prepare_begin(records::Region* region, std::string_view name) {
    unnoticed([&] {
        if (region == nullptr) region = &add_region(name);
        if (spare_calls_ == nullptr) add_spare_call();
    });
    return *region;
}

void RegionMeter::add_spare_call() {
    const std::vector<Tally> zeros(counters_);
    spare_calls_ = &calls_.emplace_back(Call{.next = spare_calls_, .base = zeros, .start = zeros});
}

void RegionMeter::restart(Call& call) {
    if (source_->reopen() && source_->read(call.start.data())) call.epoch = source_->epoch();
}

void RegionMeter::end_unopened(records::Region* region, std::string_view name) {
    if (const auto inherited = std::ranges::find(inherited_, name); inherited != inherited_.end()) {
        inherited_.erase(inherited);
        if (announces_) announce(region != nullptr ? *region : prepare_begin(nullptr, name), false);
        return;
    }
    if (region == nullptr) unnoticed([&] { region = &add_region(name); });
    records::count_saturating(region->stray_ends);
}

void RegionMeter::lose(records::Region& region) {
    records::count_saturating(region.lost_calls);
    region.count_bare_call(counters_);
    if (std::exchange(problem_recorded_, true)) return;
    const Obstacle why = source_->problem();
    const std::string text = why.reason + why.remedy;
    auto& problem = add_record<records::Problem>(sizeof(records::Problem) + text.size());
    problem.reason_bytes = static_cast<std::uint32_t>(why.reason.size());
    problem.text_bytes = static_cast<std::uint32_t>(text.copy(problem.text(), text.size()));
    problem.kind.store(records::Kind::problem, std::memory_order_release);
}

void RegionMeter::start_clocks(Call& call) {
    call.clocks = {};
    if (__libc_single_threaded == 0) unnoticed([&] { call.clocks = read_clocks(); });
}

void RegionMeter::compare_threads(records::Region& region, const Clocks& at_begin) {
    unnoticed([&] {
        const Clocks now = read_clocks();
        const auto others_ns = [](const Clocks& clocks) {
            return static_cast<std::int64_t>(clocks.process_ns - clocks.thread_ns);
        };
        region.others_ns += static_cast<float>(others_ns(now) - others_ns(at_begin));
        // No clocks were read if the process had one thread then; its others have used all their time since.
        if (at_begin.thread_ns != 0) region.own_ns += static_cast<float>(now.thread_ns - at_begin.thread_ns);
    });
}

RegionMeter::Clocks RegionMeter::read_clocks() {
    const std::uint64_t process_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    return {.thread_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), .process_ns = process_ns};
}

}  // namespace countersign
