// LIKWID may exit or hang, so questions go to a helper program, and a command is counted by a keeper process
// (launcher.hpp). Only regions use LIKWID inside the measured program, on counters that the keeper lends it.

#include <countersign/plugin.hpp>
#include "counting.hpp"
#include "events.hpp"
#include "perfmon.hpp"
#include "snapshot.hpp"
#include "support/affinity.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace countersign::likwid {
namespace {

std::optional<Obstacle> refusal_of(const std::function<void()>& attempt) {
    try {
        attempt();
        return std::nullopt;
    } catch (const Error& refusal) {
        return refusal.obstacle();
    }
}

class LikwidBackend final : public CounterBackend {
public:
    [[nodiscard]] std::string_view name() const noexcept override { return "likwid"; }
    [[nodiscard]] std::string_view summary() const noexcept override {
        return "the PMU through LIKWID, with its groups and names; counts CPUs and pins the program, unless built for "
               "perf_event";
    }

    [[nodiscard]] Traits traits() const override {
        const bool counts_tasks = run_folder_.empty() ? events_.scope() == Scope::task : uses_perf_event();
        return {.programs_hardware = true,
                .scope = counts_tasks ? Scope::task : Scope::cpu,
                .counts_commands = true,
                .snapshots = true};
    }

    [[nodiscard]] std::optional<Obstacle> why_unavailable() const override {
        if (!run_folder_.empty()) return std::nullopt;
        return refusal_of([&] { events_.check_alive(); });
    }

    [[nodiscard]] std::optional<Obstacle> why_not(const Counter& counter) const override {
        if (!run_folder_.empty()) return why_not_in(Setup::load(run_folder_), counter);
        if (auto why = why_unavailable()) return why;
        return refusal_of([&] { std::ignore = events_.assign({&counter, 1}); });
    }

    [[nodiscard]] std::vector<std::size_t> silent_among(std::span<const Counter> counters) const override {
        std::vector<std::size_t> silent;
        if (run_folder_.empty()) refusal_of([&] { silent = events_.silent_among(counters); });
        return silent;
    }

    [[nodiscard]] std::optional<Encoding> encoding_of(const Counter& counter) const override {
        std::optional<Encoding> encoding = counter.encoding;
        if (!encoding && run_folder_.empty()) refusal_of([&] { encoding = events_.encoding_of(counter.name); });
        return encoding;
    }

    [[nodiscard]] std::vector<std::string> members_of(std::string_view name) const override {
        return run_folder_.empty() ? events_.members_of(std::string{name}) : std::vector<std::string>{};
    }

    [[nodiscard]] std::optional<Counter> own_llc_misses() const override { return events_.own_llc_misses(); }

    [[nodiscard]] std::unique_ptr<Counting> count(const Plan& plan) override {
        return make_counting(setup_for(plan), events_.scope());
    }

    [[nodiscard]] std::unique_ptr<Snapshotter> snapshot(const Plan& plan, Coverage coverage) override {
        if (coverage == Coverage::process)
            throw Error{"LIKWID counts on one CPU, not a whole process", "mark each thread, or use -b perf_event"};
        return make_snapshotter(plan, run_folder_, [&] {
            events_.check_alive();
            return setup_for(plan);
        });
    }

private:
    Setup setup_for(const Plan& plan) {
        Setup setup{.events = events_.assign(plan.counters)};
        std::ranges::set_union(allowed_cpus(), allowed_cpus(::getpid()), std::back_inserter(setup.cpus));
        for (const Counter& counter : plan.counters) setup.keys.push_back(key_of(counter));
        return setup;
    }

    /// Set inside a program that LIKWID is counting. A trial there would overwrite the counters.
    std::string run_folder_ = environment_variable(folder_variable);
    mutable Events events_;
};

}  // namespace
}  // namespace countersign::likwid

COUNTERSIGN_BACKEND_PLUGIN(countersign::likwid::LikwidBackend);
