#include "events.hpp"
#include "simulated_run.hpp"

#include <valgrind.h>

namespace countersign::sim {
namespace {

class SimulatedSnapshotter : public Snapshotter {
public:
    SimulatedSnapshotter(std::vector<CounterMask> counters, Coverage coverage)
        : counters_{std::move(counters)}, whole_process_{coverage == Coverage::process} {}

    bool read(std::span<countersign::Tally> totals) noexcept override {
        Counts counts;
        if (VALGRIND_DO_CLIENT_REQUEST_EXPR(0, snapshot_request, &counts, whole_process_, 0, 0, 0) == 0) return false;
        for (std::size_t i = 0; i < counters_.size(); ++i) totals[i] = {.count = sum_of(counts, counters_[i])};
        return true;
    }

private:
    std::vector<CounterMask> counters_;
    bool whole_process_;
};

}  // namespace

std::unique_ptr<Snapshotter> simulated_snapshots(const Plan& plan, Coverage coverage) {
    const U64 available = VALGRIND_DO_CLIENT_REQUEST_EXPR(0, available_counters_request, 0, 0, 0, 0, 0);
    if (available == 0)
        throw Error{"this program is not running under the simulator",
                    "start it with `countersign stat -b simulator -- PROGRAM`"};
    std::vector<CounterMask> counters = counters_of(plan);
    for (std::size_t i = 0; i < counters.size(); ++i)
        if ((counters[i] & ~available) != 0)
            throw Error{"the simulator computes " + plan.counters[i].name + " only when asked for at the start",
                        "add it to `countersign stat -e`"};
    return std::make_unique<SimulatedSnapshotter>(std::move(counters), coverage);
}

}  // namespace countersign::sim
