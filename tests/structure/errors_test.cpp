// A backend's reason and remedy reach the user as two fields, whatever words they hold.

#include "support/shell.hpp"

#include <countersign/counters.hpp>
#include <countersign/stat.hpp>
#include <countersign/table.hpp>

#include <gmock/gmock.h>

namespace countersign::testing {
namespace {

/// Counts page faults until they are lost.
struct FailingBackend final : CounterBackend {
    struct Failing final : Snapshotter {
        const bool& is_lost;

        explicit Failing(const bool& lost) : is_lost{lost} {}
        bool read(std::span<Tally> /*totals*/) noexcept override { return !is_lost; }
        [[nodiscard]] std::string why_lost() const override { return "first; second"; }
        [[nodiscard]] std::string remedy_for_loss() const override { return "third"; }
    };

    bool is_lost = false;

    [[nodiscard]] std::string_view name() const noexcept override { return "failing"; }
    [[nodiscard]] std::string_view summary() const noexcept override { return {}; }
    [[nodiscard]] Traits traits() const override { return {.programs_hardware = true, .snapshots = true}; }
    [[nodiscard]] std::optional<Obstacle> why_not(const Counter& counter) const override {
        if (counter.name == "task_clock") return Obstacle{"no clock", "turn off the clock simulator"};
        if (counter.name == "context_switches") return Obstacle{"no switches", "model them", true};
        return std::nullopt;
    }
    [[nodiscard]] std::unique_ptr<Snapshotter> snapshot(const Plan& /*plan*/, Coverage /*coverage*/) override {
        return std::make_unique<Failing>(is_lost);
    }
};

class Obstacles : public ::testing::Test {
protected:
    Obstacles() {
        auto owned = std::make_unique<FailingBackend>();
        backend = owned.get();
        options.plugins->add(std::move(owned));
    }

    [[nodiscard]] Obstacle refusal_of(const char* event) const {
        try {
            const Counters counters{{event}, options};
        } catch (const Error& error) {
            return error.obstacle();
        }
        return {};
    }

    FailingBackend* backend;
    CountersOptions options{.backend = "failing", .plugins = Plugins{}};
};

TEST_F(Obstacles, OfLostCountersKeepASemicolonInTheirReason) {
    Counters counters{{"page_faults"}, options};
    backend->is_lost = true;
    const EventValue value = counters.read()["page_faults"];
    EXPECT_EQ(value.quality, Quality::unavailable);
    EXPECT_THAT(value.reason + '|' + value.remedy, ::testing::Eq("first; second|third"));
}

TEST_F(Obstacles, LeadToASimulationOnlyIfTheBackendSaysThatItHelps) {
    EXPECT_EQ(refusal_of("task_clock").reason, "cannot count 'task_clock' through failing: no clock");
    EXPECT_EQ(refusal_of("task_clock").remedy, "turn off the clock simulator");
    EXPECT_THAT(refusal_of("context_switches").remedy, ::testing::StartsWith("run this program under"));
}

TEST(Reasons, OfAMetricNameItsInputWhateverThatInputsReasonBeginsWith) {
    countersign::Run run;
    run.definitions = {{.name = "inner", .unavailable = "needs a licence"}, {.name = "outer", .formula = "inner + a"}};
    run.readings = {{{}, Value::of(1, Quality::counted), "a"}};
    compute_metrics(run);
    EXPECT_EQ(run.metric("outer")->reason, "needs inner: needs a licence");
}

TEST(Reasons, OfAMetricStandAloneInATableUnlessItLacksThatEvent) {
    countersign::Run run;
    run.definitions = {{.name = "lacks", .formula = "a"}, {.name = "divides", .formula = "1 / b"}};
    run.readings = {{{}, Value::missing({"zero"}), "a"}, {{}, Value::of(0, Quality::counted), "b"}};
    compute_metrics(run);
    EXPECT_THAT(stat_table(run, false), ::testing::EndsWith("unavailable: a, lacks: zero\n"
                                                            "unavailable: divides: division by zero: b is 0\n"));
}

}  // namespace
}  // namespace countersign::testing
