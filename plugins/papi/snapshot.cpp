#include "snapshot.hpp"

#include "event_set.hpp"
#include "support/pmu_checks.hpp"

#include <papi.h>

#include <algorithm>

namespace countersign::papi {
namespace {

/// A thread's one running event set.
struct ThreadSet {
    explicit ThreadSet(const Plan& plan) : set{std::in_place, plan.counters.front().privilege} {
        for (std::string& name : distinct_names(plan.counters))
            if (set->add_if_it_fits(name)) names.push_back(std::move(name));
        set->start();
    }
    ThreadSet(const ThreadSet&) = delete;
    ThreadSet& operator=(const ThreadSet&) = delete;
    ~ThreadSet() {
        set.reset();
        // PAPI keeps a record for each thread until told otherwise. The main thread's may serve the program itself.
        if (thread == ::gettid() && thread != ::getpid()) PAPI_unregister_thread();
    }

    std::optional<EventSet> set;
    std::vector<std::string> names;
    pid_t thread = ::gettid();
};

/// Markers and a `Counters` object of one thread share a set if it has the events of both.
std::shared_ptr<ThreadSet> set_for(const Plan& plan) {
    thread_local std::weak_ptr<ThreadSet> running;
    std::shared_ptr<ThreadSet> shared = running.lock();
    const auto is_in_set = [&](const Counter& counter) {
        return std::ranges::count(shared->names, event_name(counter)) != 0;
    };
    if (shared && shared->thread == ::gettid() && std::ranges::all_of(plan.counters, is_in_set)) return shared;
    shared = std::make_shared<ThreadSet>(plan);
    running = shared;
    return shared;
}

class PapiSnapshotter final : public Snapshotter {
public:
    explicit PapiSnapshotter(const Plan& plan) : shared_{set_for(plan)} {
        for (const Counter& counter : plan.counters)
            places_.push_back(std::ranges::find(shared_->names, event_name(counter)) - shared_->names.begin());
    }

    bool read(std::span<Tally> totals) noexcept override {
        if (!shared_->set->read()) return false;
        const std::vector<long long>& counts = shared_->set->counts();
        // An event that did not fit is enabled for ever longer, and never runs.
        const Tally left_out{.enabled_ns = ++reads_};
        for (std::size_t i = 0; i < places_.size(); ++i)
            totals[i] = places_[i] < counts.size() ? Tally{static_cast<std::uint64_t>(counts[places_[i]])} : left_out;
        return true;
    }

    [[nodiscard]] bool is_pinned() const noexcept override { return true; }

private:
    std::shared_ptr<ThreadSet> shared_;
    std::vector<std::size_t> places_;
    std::uint64_t reads_ = 0;
};

/// PAPI pins a thread's set, so the kernel should never multiplex it; PAPI would not notice if it did.
std::optional<Obstacle> why_pinning_fails() {
    const PmuWitness witness{0, true};
    do_brief_known_work();
    return witness.objection("PAPI");
}

}  // namespace

std::unique_ptr<Snapshotter> make_snapshotter(const Plan& plan) {
    static const std::optional<Obstacle> objection = why_pinning_fails();
    if (objection) throw Error{*objection};
    return std::make_unique<PapiSnapshotter>(plan);
}

}  // namespace countersign::papi
