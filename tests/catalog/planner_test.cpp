#include "plan/planner.hpp"
#include "fixture.hpp"
#include "support/text.hpp"

#include <rapidcheck.h>

#include <set>

namespace countersign::testing {
namespace {

/// The counters' names, group by group and pass by pass: "A B | C; D".
std::string layout_of(const Schedule& schedule) {
    std::vector<std::string> passes;
    for (const Plan& plan : schedule.passes) {
        std::string& text = passes.emplace_back();
        for (std::size_t i = 0; i < plan.counters.size(); ++i) {
            if (i > 0) text += plan.counters[i].group == plan.counters[i - 1].group ? " " : " | ";
            text += plan.counters[i].name;
        }
    }
    return joined(passes, "; ");
}

class Planning : public CatalogTest {
protected:
    Planning() {
        write_cpu(R"(counters: 4
counters_without_smt: 8
events:
  A: {event: 1}
  B: {event: 2}
  C: {event: 3}
  D: {event: 4}
  E: {event: 5}
  LOW1: {event: 6, counters: [0, 1]}
  LOW2: {event: 7, counters: [0]}
  LOW3: {event: 8, counters: [0, 1]}
  CLOCK: {event: 0x3c, fixed: 1}
  LONER: {event: 9, alone: true}
  LEAKY: {event: 10, exclusive: true}
  OFFCORE: {event: 0xb7, umask: 1, extra: 1}
  SLOTS: {event: 0, umask: 4, fixed: 3}
  SHARE: {event: 0, umask: 0x80, leader: SLOTS}
  HIGH: {event: 0x1c7, counters: [7]}
portable:
  cycles: CLOCK
  loads: A + B - C
  llc.misses: E
  stores: {unavailable: it has no such event}
errata:
  X1: {events: [LEAK*], smt: true, text: it leaks}
)");
    }

    [[nodiscard]] Schedule planned(const std::string& events, bool passes = false) const {
        return schedule({.selection = {.events = split(events, ' ')}, .passes = passes, .marked = marked});
    }
    [[nodiscard]] std::string layout(const std::string& events, bool passes = false) const {
        return layout_of(planned(events, passes));
    }
    [[nodiscard]] Counter counter(const std::string& event) const { return planned(event).passes.at(0).counters.at(0); }

    bool marked = false;
};

TEST_F(Planning, EncodesNamesModifiersAndRawCodes) {
    EXPECT_EQ(counter("a:umask=0x41:c2:edge:inv").encoding->config, 0x02844101U);
    EXPECT_EQ(counter("A_PS").encoding->config, 1U);
    EXPECT_EQ(counter("r412e").encoding->config, 0x412eU);
    EXPECT_EQ(counter("cpu/event=0x1c0,umask=0x4f/").encoding->config, 0x100004fc0U);
    EXPECT_EQ(counter("OFFCORE:offcore_rsp=0x3f00").encoding->config1, 0x3f00U);
    EXPECT_EQ(counter("llc.misses:k").privilege, Privilege::kernel);
    EXPECT_THAT(refusal_of([&] { (void)planned("A:c=256"); }), HasSubstr("up to 255"));
}

TEST_F(Planning, OpensEachEncodingOnce) {
    const Plan plan = planned("loads A r2").passes.at(0);
    EXPECT_EQ(plan.counters.size(), 3U);
    EXPECT_EQ(encoding_text(plan.events.at(0), plan), "r1+r2-r3");
}

TEST_F(Planning, MultiplexesOrRepeatsWhatDoesNotFit) {
    EXPECT_EQ(layout("A B C D cycles page_faults"), "A B C D CLOCK | page_faults");
    EXPECT_EQ(layout("A B C D E"), "A B C D | E");
    EXPECT_EQ(layout("A B C D E page_faults", true), "A B C D | page_faults; E");
}

TEST_F(Planning, RespectsEachEventsCounters) {
    EXPECT_EQ(layout("LOW1 LOW2 A B"), "LOW1 LOW2 A B");
    EXPECT_EQ(layout("LOW1 LOW2 LOW3"), "LOW1 LOW2 | LOW3");
    EXPECT_EQ(layout("LOW2 r107"), "LOW2 | r107");
    EXPECT_EQ(layout("LONER cycles A"), "LONER CLOCK | A");
    EXPECT_EQ(layout("OFFCORE OFFCORE:extra=2 OFFCORE:extra=3"), "OFFCORE OFFCORE:extra=2 | OFFCORE:extra=3");
    EXPECT_EQ(layout("A SHARE"), "SLOTS A SHARE");
    EXPECT_THAT(planned("HIGH").uncountable.at(0).why.reason, HasSubstr("none of the counters"));
}

TEST_F(Planning, LeavesTheWatchdogItsCounter) {
    pmu.watchdog = true;
    EXPECT_EQ(layout("A B C D"), "A B C D");
    EXPECT_EQ(layout("A B C D cycles"), "A B C D | CLOCK");
    write_cpu("counters: 2\n");
    EXPECT_EQ(layout("r1 r2"), "r1 | r2");
}

TEST_F(Planning, FollowsSmtAndWhatTheProcessorSays) {
    pmu.counters = 8;
    EXPECT_EQ(layout("A B C D LEAKY"), "A B C D LEAKY");
    EXPECT_THAT(planned("LEAKY").caveats, IsEmpty());
    pmu.smt = true;
    EXPECT_EQ(layout("LEAKY A B"), "LEAKY A | B");
    EXPECT_THAT(planned("LEAKY").caveats, ElementsAre("erratum X1: it leaks"));
    pmu.counters = 2;
    EXPECT_EQ(layout("A B C"), "A B | C");
}

TEST_F(Planning, KeepsAFormulasEventsTogether) {
    EXPECT_EQ(layout_of(schedule({{.events = split("A B C D E", ' '), .metrics = {"x=A/E"}}})), "A B C E | D");
}

TEST_F(Planning, SpendsNoCounterOnABranchThatConstantsRuleOut) {
    EXPECT_EQ(layout_of(schedule({{.metrics = {"x=A if machine.smt else B"}}})), "B");
}

TEST_F(Planning, LeavesRoomInEachPassForTheRegionsCounters) {
    marked = true;
    EXPECT_EQ(layout("A B C"), "A B C");
    EXPECT_EQ(layout("A B C", true), "A B; C");
    EXPECT_EQ(layout("A LOW2", true), "A; LOW2");
}

TEST_F(Planning, GivesABackendThatCannotMultiplexWhatMattersMost) {
    backend.abilities.multiplexes = false;
    backend.abilities.counter_limit = 2;
    write("first/sets/s.yaml", "set: s\nevents: [A, llc.misses]\n");
    const Schedule found = schedule({{.events = {"B"}, .sets = {"s"}}});
    EXPECT_EQ(layout_of(found), "B E");
    EXPECT_EQ(found.uncountable.at(0).name, "A");
    EXPECT_THAT(found.uncountable.at(0).why.remedy, HasSubstr("--passes"));
}

TEST_F(Planning, CutsASetWithPrioritiesDownToWhatFits) {
    write("first/sets/s.yaml", "set: s\nevents: [A, B, C]\nmetrics: {x: D / E, y: A / B}\npriority: [C, x]\n");
    const Schedule found = schedule({{.sets = {"s"}}});
    EXPECT_EQ(layout_of(found), "A C D E");
    EXPECT_THAT(found.events, ElementsAre("A", "C", "D", "E"));
    EXPECT_THAT(found.caveats, ElementsAre(HasSubstr("no counter is left for B;")));
    EXPECT_FALSE(found.recipes.definitions.at(0).hidden);
    EXPECT_TRUE(found.recipes.definitions.at(1).hidden);
    EXPECT_EQ(schedule({{.sets = {"s"}, .metrics = {"y"}}}).events.size(), 5U);

    write("first/sets/s.yaml", "set: s\nevents: [A]\npriority: [B]\n");
    EXPECT_THAT(refusal_of([&] { (void)schedule({{.sets = {"s"}}}); }), HasSubstr("s.yaml:3: 'B' has priority"));
}

TEST_F(Planning, TakesWhatABackendKeepsOutOfTheHalfThatAnExclusiveEventLeaves) {
    pmu.smt = true;
    backend.abilities.counter_limit = 3;
    EXPECT_EQ(layout("LEAKY A"), "LEAKY | A");
    backend.abilities.counter_limit = 2;
    EXPECT_EQ(planned("LEAKY").uncountable.size(), 1U);
}

TEST_F(Planning, CountsASumThatFitsNoPassPieceByPiece) {
    pmu.counters = 2;
    const Schedule found = planned("loads", true);
    EXPECT_EQ(layout_of(found), "A B; C");
    countersign::Run run;
    for (const SplitEvent::Term& term : found.split.at(0).terms)
        run.readings.push_back(
            {{}, Value::of(100.0 / static_cast<double>(run.readings.size() + 2), Quality::counted), term.name});
    countersign::Run interrupted = run;
    interrupted.readings.pop_back();
    add_up_split_events(run, found.split);
    add_up_split_events(interrupted, found.split);
    EXPECT_EQ(run.readings.size(), 1U);
    EXPECT_DOUBLE_EQ(reading_value(run, "loads"), 50 + 100.0 / 3 - 25);
    EXPECT_EQ(interrupted.reading("loads")->quality, Quality::unavailable);
}

TEST_F(Planning, CountsOnEachCoreTypeThatTheKernelHas) {
    write_cpu(R"(core_types:
  big: {events: {X: {event: 1}}, portable: {loads: X, stores: X}}
  small: {events: {Y: {event: 2}}, portable: {loads: Y}}
)");
    pmu.pmus = {"big", "small"};
    const Schedule found = planned("loads stores");
    EXPECT_EQ(layout_of(found), "X | Y");
    EXPECT_EQ(encoding_text(found.passes.at(0).events.at(0), found.passes.at(0)), "big/r1+small/r2");
    EXPECT_THAT(found.uncountable.at(0).why.reason, HasSubstr("no event for it on small"));
    pmu.pmus = {"cpu"};
    EXPECT_EQ(counter("loads").encoding, Encoding{.config = 1});
}

TEST_F(Planning, PassesOnTheFilesReasonForAnUnavailableEvent) {
    EXPECT_THAT(planned("stores").uncountable.at(0).why.reason, HasSubstr("it has no such event"));
}

/// Tries every way to give each mask one of its bits.
bool can_be_seated(std::span<const unsigned> masks, unsigned taken = 0) {
    for (unsigned bit = 1; !masks.empty() && bit <= masks.front(); bit *= 2)
        if ((masks.front() & bit & ~taken) != 0 && can_be_seated(masks.subspan(1), taken | bit)) return true;
    return masks.empty();
}

TEST_F(Planning, PlansEveryEventOnceInPassesThatFitAndCouldNotBeJoined) {
    EXPECT_TRUE(rc::check([&] {
        const auto masks = *rc::gen::container<std::vector<unsigned>>(*rc::gen::inRange<std::size_t>(1, 14),
                                                                      rc::gen::resize(100, rc::gen::inRange(1U, 16U)));
        std::string body = "counters: 4\nevents:\n";
        std::string events;
        for (std::size_t i = 0; i < masks.size(); ++i) {
            events += fmt::format(" E{}", i);
            body += fmt::format("  E{0}:\n    event: {0}\n    counters:\n", i);
            for (unsigned bit = 0; bit < 4; ++bit)
                if ((masks[i] >> bit & 1U) != 0) body += fmt::format("    - {}\n", bit);
        }
        write_cpu(body);
        std::multiset<std::string> names;
        std::vector<unsigned> previous;
        for (const Plan& plan : planned(events, true).passes) {
            std::vector<unsigned> own;
            own.reserve(plan.counters.size());
            for (const Counter& each : plan.counters) own.push_back(masks.at(each.encoding->config));
            for (const PlannedEvent& event : plan.events) names.insert(event.name);
            RC_ASSERT(can_be_seated(own));
            if (!previous.empty()) {
                previous.insert(previous.end(), own.begin(), own.end());
                RC_ASSERT(!can_be_seated(previous));
            }
            previous = own;
        }
        RC_ASSERT(names.size() == masks.size());
        RC_ASSERT(std::set(names.begin(), names.end()).size() == masks.size());
    }));
}

}  // namespace
}  // namespace countersign::testing
