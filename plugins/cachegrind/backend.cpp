#include <countersign/plugin.hpp>
#include "cachegrind_run.hpp"

namespace countersign {
namespace {

class CachegrindBackend : public CounterBackend {
public:
    [[nodiscard]] std::string_view name() const noexcept override { return "cachegrind"; }
    [[nodiscard]] std::string_view summary() const noexcept override {
        return "Valgrind's own cache model; a second opinion that needs no PMU";
    }
    [[nodiscard]] Traits traits() const override {
        return {.simulates = true, .counts_commands = true, .default_pages = Pages::contiguous};
    }

    [[nodiscard]] std::optional<Obstacle> why_unavailable() const override {
        if (!cachegrind::find_valgrind().empty()) return std::nullopt;
        return Obstacle{"`valgrind` is not on PATH", "install the package valgrind"};
    }

    [[nodiscard]] std::optional<Obstacle> why_not(const Counter& counter) const override {
        const std::string& name = counter.name;
        const std::string use_simulator = "use -b simulator";
        if (counter.privilege != Privilege::user)
            return Obstacle{"Cachegrind does not see the kernel", "leave out --kernel"};
        if (!counter.encoding && !cachegrind::events_for(name).empty()) return std::nullopt;
        if (name == "stores") return Obstacle{"Cachegrind counts a read-modify-write as a load only", use_simulator};
        if (name == "branches") return Obstacle{"Cachegrind leaves out direct jumps, calls and returns", use_simulator};
        if (name.starts_with("l2.") || name == "llc.references") return Obstacle{"Cachegrind has no L2", use_simulator};
        return Obstacle{"Cachegrind has no such event", "`countersign list events` says which backends do"};
    }
    [[nodiscard]] std::optional<Counter> own_llc_misses() const override { return Counter{.name = "llc.misses"}; }

    [[nodiscard]] std::unique_ptr<Counting> count(const Plan& plan) override {
        return cachegrind::cachegrind_run(plan);
    }
};

}  // namespace
}  // namespace countersign

COUNTERSIGN_BACKEND_PLUGIN(countersign::CachegrindBackend);
