// What every begin and end runs, as one function. All that is rare is in region_meter.cpp.

#include <countersign/countersign.h>
#include "region_meter.hpp"
#include "runtime/thread_state.hpp"

namespace countersign {
namespace {

/// Deeper calls of one region only count as calls, which bounds the memory that begins without ends can take.
constexpr std::uint64_t deepest_recursion = 100'000;

/// Reading CPU-time clocks costs more than the markers do, so only a thinning sample of calls pays for it.
bool is_clocked(std::uint64_t call_number) { return call_number % 1024 == 0 || (call_number & (call_number - 1)) == 0; }

}  // namespace

[[gnu::always_inline]] inline records::Region* RegionMeter::find(RegionName name) const {
    return name.names(*last_begun_) ? last_begun_ : table_.find(name.view());
}

/// Moves a spare call to the top of the region's stack of open ones.
[[gnu::always_inline]] inline RegionMeter::Call& RegionMeter::push_call(records::Region& region) {
    Call& call = *spare_calls_;
    spare_calls_ = call.next;
    call.next = static_cast<Call*>(region.innermost_call);
    call.region = &region;
    region.innermost_call = &call;
    return call;
}

/// Makes the region's innermost call a spare again. Its counts stay until the next begin.
[[gnu::always_inline]] inline const RegionMeter::Call& RegionMeter::pop_call(records::Region& region) {
    Call& call = *static_cast<Call*>(region.innermost_call);
    region.innermost_call = call.next;
    call.next = spare_calls_;
    call.region = nullptr;
    spare_calls_ = &call;
    return call;
}

[[gnu::always_inline]] inline void RegionMeter::begin(RegionName name, bool scoped) {
    records::Region* region = find(name);
    if (region == nullptr || spare_calls_ == nullptr) [[unlikely]]
        region = &prepare_begin(region, name.view());
    last_begun_ = region;
    if (scoped) scopes_.push_back(region);
    if (region->open >= deepest_recursion) [[unlikely]] {
        ++region->open;
        ++markers_;
        source_->read(now_.data());  // So that it costs what any marker does.
        return;
    }

    if (announces_) [[unlikely]]
        announce(*region, true);
    Call& call = push_call(*region);
    const std::uint64_t calls = region->calls.load(std::memory_order_relaxed);
    call.clocked = watches_threads_ && region->open == 0 && is_clocked(calls);
    if (call.clocked) [[unlikely]]
        start_clocks(call);
    ++region->open;
    ++open_calls_;

    records::Totals& totals = region->totals(calls, counters_);
    call.outermost_calls = totals.outermost_calls;
    call.inner_markers_base = totals.inner_markers - ++markers_;
    for (std::size_t i = 0; i < counters_; ++i) {
        call.base[i] = totals.tallies()[i] + hidden_[i];
        // After a fork this page may be copy-on-write, and its fault must come before the snapshot.
        call.start[i] = {};
    }
    call.epoch = source_->epoch();
    if (!source_->read(call.start.data())) [[unlikely]]
        restart(call);
}

[[gnu::always_inline]] inline void RegionMeter::end(RegionName name, bool scoped) {
    const bool readable = source_->read(now_.data());
    const std::uint64_t markers_before = markers_++;

    records::Region* region = nullptr;
    if (scoped) {
        if (scopes_.empty()) return;  // It began in the parent of this process.
        region = scopes_.back();
        scopes_.pop_back();
        if (region->open == 0) return records::count_saturating(region->stray_ends);
    } else {
        region = find(name);
        if (region == nullptr || region->open == 0) [[unlikely]]
            return end_unopened(region, name.view());
    }
    if (region->open-- > deepest_recursion) [[unlikely]]
        return region->count_bare_call(counters_);

    const Call& call = pop_call(*region);
    --open_calls_;
    if (!readable || call.epoch != source_->epoch()) [[unlikely]] {
        if (announces_) announce(*region, false);
        return lose(*region);
    }

    const std::uint64_t calls = region->calls.load(std::memory_order_relaxed) + 1;
    records::Totals& totals = region->totals(calls, counters_);
    totals = {call.outermost_calls + 1, call.inner_markers_base + markers_before};
    for (std::size_t i = 0; i < counters_; ++i)
        totals.tallies()[i] = call.base[i] + (now_[i] - call.start[i]) - hidden_[i];
    region->calls.store(calls, std::memory_order_release);

    if (announces_) [[unlikely]]
        announce(*region, false);
    if (call.clocked && __libc_single_threaded == 0) [[unlikely]]
        compare_threads(*region, call.clocks);
}

int do_marker(int action, const void* name, std::size_t name_bytes) noexcept {
    if (thread_is_busy) return 0;
    try {
        const CallGuard guard;
        const Coverage coverage = (action & COUNTERSIGN_DO_PROCESS) != 0 ? Coverage::process : Coverage::thread;
        ThreadState& state = ThreadState::current();
        RegionMeter& meter = state.meter(coverage) != nullptr ? *state.meter(coverage) : state.open_meter(coverage);

        const bool scoped = (action & COUNTERSIGN_DO_SCOPED) != 0;
        const RegionName text{name == nullptr ? "(null)" : static_cast<const char*>(name), name_bytes};
        if ((action & COUNTERSIGN_DO_END) != 0)
            meter.end(text, scoped);
        else
            meter.begin(text, scoped);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the region file records that it could not grow
    }
    return 0;
}

}  // namespace countersign
