#include <countersign/plugin.hpp>
#include "abilities.hpp"
#include "event.hpp"
#include "support/default_backends.hpp"
#include "trial.hpp"

namespace countersign::perf {
namespace {

std::optional<Obstacle> why_not_opened(const perf_event_attr& attributes) {
    if (open_event(attributes, 0, -1)) return std::nullopt;
    return why_refused(errno, attributes, 0);
}

class PerfEventBackend : public CounterBackend {
public:
    [[nodiscard]] std::string_view name() const noexcept override { return "perf_event"; }
    [[nodiscard]] std::string_view summary() const noexcept override {
        return "the PMU and the kernel's own counts, through perf_event_open";
    }

    [[nodiscard]] Traits traits() const override {
        return {.programs_hardware = true,
                .multiplexes = true,
                .counts_commands = true,
                .counts_processes = true,
                .counts_cpus = true,
                .reads_live = true,
                .snapshots = true,
                .attributes = true};
    }

    [[nodiscard]] std::optional<Obstacle> why_unavailable() const override { return why_not_opened(task_timer()); }

    [[nodiscard]] std::optional<Obstacle> why_not(const Counter& counter) const override {
        const std::vector<perf_event_attr> descriptions = attributes_of(counter);
        if (descriptions.empty()) {
            if (auto no_pmu = why_not({.name = "instructions"})) return no_pmu;
            if (counter.encoding)
                return Obstacle{"the kernel has no PMU '" + counter.encoding->pmu + "'",
                                "use a kernel that knows this CPU's core types (5.13 or later)"};
            return or_simulate("the CPU file gives no encoding for it", "add one");
        }
        if (counter.name == "context_switches" && counter.privilege == Privilege::user)
            return Obstacle{"context switches happen in the kernel, which is excluded, so it would read 0",
                            "add --kernel"};
        for (const perf_event_attr& attributes : descriptions)
            if (auto refusal = why_not_opened(attributes)) return refusal;
        if (descriptions.front().type != PERF_TYPE_SOFTWARE && pmu_reads_zero())
            return simulate_instead("the PMU opens, and reads 0 for work that must count, as in some virtual machines");
        return std::nullopt;
    }

    [[nodiscard]] std::vector<std::size_t> silent_among(std::span<const Counter> counters) const override {
        return silent_counters(counters);
    }

    [[nodiscard]] std::optional<Counter> own_llc_misses() const override {
        return Counter{.name = "cache-misses", .encoding = generic_encoding("cache-misses")};
    }

    [[nodiscard]] std::unique_ptr<Counting> count(const Plan& plan) override { return make_counting(plan); }
    [[nodiscard]] std::unique_ptr<Counting> attribute(const Plan& plan) override { return make_sampling(plan); }
    [[nodiscard]] std::unique_ptr<Snapshotter> snapshot(const Plan& plan, Coverage coverage) override {
        return make_snapshotter(plan, coverage);
    }
};

}  // namespace
}  // namespace countersign::perf

COUNTERSIGN_BACKEND_PLUGIN(countersign::perf::PerfEventBackend);
