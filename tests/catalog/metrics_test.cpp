#include "fixture.hpp"

namespace countersign::testing {
namespace {

class Metrics : public CatalogTest {
protected:
    Metrics() {
        write_cpu("frequency: 2 GHz\nlatencies: {l2: 10 cycles, llc: 20 ns}\nevents: {HIT: {event: 1}}\n");
        give({{"instructions", 8e7},
              {"cycles", 4e8},
              {"loads", 2e7},
              {"l1d.load_misses", 4e6},
              {"l2.load_misses", 1e6},
              {"llc.load_misses", 2e5}});
    }

    void give(const std::map<std::string, double>& counts) {
        for (const auto& [event, count] : counts) values[event] = Value::of(count, Quality::counted);
    }

    /// A run of `values`, for the whole command and for a region.
    [[nodiscard]] countersign::Run computed(const Selection& selection = {}) const {
        countersign::Run run{schedule({selection}).recipes};
        for (const auto& region : {std::optional<std::string>{}, {"inner"}})
            for (const auto& [event, value] : values) run.readings.push_back({{"paper", region}, value, event});
        compute_metrics(run);
        return run;
    }
    [[nodiscard]] Metric metric(const std::string& name, const Selection& selection = {}) const {
        const countersign::Run run = computed(selection);
        if (const Metric* found = run.metric(name)) return *found;
        throw Error{"there is no row for " + name};
    }
    [[nodiscard]] std::string refusal(const std::vector<std::string>& metrics) const {
        return refusal_of([&] { (void)schedule({{.metrics = metrics}}); });
    }

    std::map<std::string, Value> values;
};

TEST_F(Metrics, OfTheDefaultSetEqualValuesWorkedOutOnPaper) {
    const countersign::Run run = computed();
    const std::map<std::string, double> expected{{"ipc", 0.2},
                                                 {"l1d.miss_rate", 0.2},
                                                 {"l2.miss_rate", 0.25},
                                                 {"llc.miss_rate", 0.2},
                                                 {"l1d.mpki", 50},
                                                 {"l2.mpki", 12.5},
                                                 {"llc.mpki", 2.5},
                                                 {"l2.hit_impact", 0.075},
                                                 {"llc.hit_impact", 0.08},
                                                 {"llc.miss_impact", 0.125}};
    for (const auto& [name, value] : expected) EXPECT_DOUBLE_EQ(metric_value(run, name, "inner"), value) << name;
    EXPECT_EQ(run.metric("l2.miss_rate")->kind, MetricKind::rate);
    EXPECT_EQ(run.metric("l2.hit_impact")->kind, MetricKind::impact);
}

TEST_F(Metrics, MayBeNamedAmongTheEvents) { EXPECT_DOUBLE_EQ(metric("ipc", {.events = {"ipc"}}).value.value(), 0.2); }

TEST_F(Metrics, AreSharesOfPredictedTimeUnderASimulator) {
    backend.abilities = {.simulates = true};
    for (const std::string part :
         {"core", "branch", "chain", "overlap", "bandwidth", "conflict", "prefetch", "tlb", "code", "sharing"})
        give({{"model." + part + "_cycles", 1e6}});
    give({{"model.memory_cycles", 3e6}});
    const countersign::Run run = computed();
    EXPECT_EQ(metric_value(run, "model_cycles"), 10e6);
    EXPECT_EQ(metric_value(run, "exposed_cycles"), 8e6);
    EXPECT_DOUBLE_EQ(metric_value(run, "llc.miss_impact"), 0.3);
    EXPECT_EQ(run.metric("ipc"), nullptr);
}

TEST_F(Metrics, TakeTheWeakestQualityOfTheirInputs) {
    EXPECT_EQ(metric("ipc").quality, Quality::counted);
    values["cycles"] = {.value = 4e8, .quality = Quality::scaled, .running_share = 0.5};
    const Metric twice = metric("twice", {.metrics = {"twice=2*ipc"}});
    EXPECT_EQ(twice.quality, Quality::scaled);
    EXPECT_EQ(twice.running_share, 0.5);
    values["cycles"] = Value::missing({"no PMU", "buy one"});
    const Metric lost = metric("twice", {.metrics = {"twice=2*ipc"}});
    EXPECT_EQ(lost.value, std::nullopt);
    EXPECT_EQ(lost.reason, "needs cycles: no PMU");
    EXPECT_EQ(lost.remedy, "buy one");
}

TEST_F(Metrics, AreUnavailableOnDivisionByZero) {
    give({{"loads", 0}});
    EXPECT_EQ(metric("l1d.miss_rate").quality, Quality::unavailable);
    EXPECT_EQ(metric("l1d.miss_rate").reason, "division by zero: loads is 0");
}

TEST_F(Metrics, SayWhatTheyAssume) {
    EXPECT_THAT(metric("l2.hit_impact").notes, IsEmpty());
    EXPECT_THAT(metric("llc.hit_impact").notes, ElementsAre(HasSubstr("assumes a core frequency of 2 GHz")));
    EXPECT_THAT(metric("llc.miss_impact").notes,
                ElementsAre(HasSubstr("assumed latencies: l1d 4 cycles, memory 250 cycles;")));
    write_cpu("measured: true\nfrequency: 2 GHz\nlatencies: {memory: 100 ns}\n");
    EXPECT_THAT(metric("llc.miss_impact").notes, IsEmpty());
}

TEST_F(Metrics, ShowAnImpactAboveOneUnclampedAndWithTheReason) {
    give({{"cycles", 2e7}});
    EXPECT_EQ(metric("l2.hit_impact").value, 1.5);
    EXPECT_THAT(metric("l2.hit_impact").notes, Contains(HasSubstr("overlap")));
}

TEST_F(Metrics, PutAShortCommandsRateDownToStartUp) {
    EXPECT_THAT(metric("llc.miss_rate").notes, IsEmpty());
    give({{"l2.load_misses", 1000}, {"llc.load_misses", 900}});
    const countersign::Run run = computed();
    EXPECT_THAT(run.metric("llc.miss_rate")->notes, ElementsAre(HasSubstr("start-up")));
    EXPECT_THAT(run.metric("llc.miss_rate", "inner")->notes, IsEmpty());
}

TEST_F(Metrics, GiveAdviceOnlyPastTheirThreshold) {
    write("first/sets/s.yaml", R"(set: s
metrics:
  at: {formula: ipc, threshold: 20%, advice: at}
  past: {formula: ipc, threshold: 0.1, advice: past}
  both: {formula: ipc, threshold: both < 1 and l2.mpki > 10}
)");
    EXPECT_THAT(metric("at", {.sets = {"s"}}).notes, IsEmpty());
    EXPECT_THAT(metric("past", {.sets = {"s"}}).notes, ElementsAre("past"));
    EXPECT_THAT(metric("both", {.sets = {"s"}}).notes, ElementsAre(HasSubstr("past its threshold")));
}

TEST_F(Metrics, ComeFromTheCommandLineThenSetsThenTheCpuFile) {
    write_cpu("metrics: {ipc: 1}\n");
    write("first/sets/s.yaml", "set: s\nmetrics: {ipc: 2}\n");
    EXPECT_EQ(metric("ipc").value, 1);
    EXPECT_EQ(metric("ipc", {.sets = {"s"}}).value, 2);
    EXPECT_EQ(metric("ipc", {.sets = {"s"}, .metrics = {"ipc=3"}}).value, 3);
}

TEST_F(Metrics, TakeAConstantFromTheCommandLine) {
    const countersign::Run run = computed({.metrics = {"latency.memory=100"}});
    EXPECT_EQ(metric_value(run, "llc.miss_impact"), 0.05);
    EXPECT_THAT(run.metric("llc.miss_impact")->notes, IsEmpty());
    EXPECT_EQ(run.metric("latency.memory"), nullptr);
}

TEST_F(Metrics, TakePerfsSpellingsAndAnyLetterCase) {
    give({{"page_faults", 7}, {"HIT", 1}});
    EXPECT_EQ(metric("x", {.metrics = {"x=page-faults+Loads-HIT"}}).value, 2e7 + 6);
}

TEST_F(Metrics, AreRefusedWithTheCause) {
    EXPECT_THAT(refusal({"a=b+1", "b=c", "c=a"}), HasSubstr("cycle: a -> b -> c -> a"));
    EXPECT_THAT(refusal({"a=llc.missess"}), HasSubstr("did you mean 'llc.misses'?"));
    EXPECT_THAT(refusal({"a=L1-dcache-load-misses/2"}), HasSubstr("did you mean 'l1d.load_misses'?"));
    EXPECT_THAT(refusal({"a=loads/ref"}), HasSubstr("write r0ef if it is a raw code"));
    EXPECT_THAT(refusal({"a=1", "A=2"}), HasSubstr("defined twice"));
    EXPECT_THAT(refusal({"loads=1"}), HasSubstr("name of a portable event"));
    EXPECT_THAT(refusal({"=1"}), HasSubstr("has no name"));
}

TEST_F(Metrics, MayBeNestedAndChainedToBothLimitsAtOnce) {
    const auto chain_of = [](int length) {
        std::vector<std::string> chain;
        for (int link = 1; link < length; ++link)
            chain.push_back(
                fmt::format("m{}={}m{}{}", link, repeated("0 or 1 and 0<0+1*(", 100), link + 1, repeated(")", 100)));
        chain.push_back(fmt::format("m{}=loads", length));
        return chain;
    };
    EXPECT_EQ(metric("m1", {.metrics = chain_of(64)}).value, 1);
    EXPECT_THAT(refusal(chain_of(65)), HasSubstr("chain of more than 64"));
}

TEST_F(Metrics, AreExplainedFromASavedRunAlone) {
    const countersign::Run saved = run_from_json(to_json(computed({.metrics = {"l2.hit_impact"}})), "saved");
    EXPECT_THAT(explain_metrics(saved), HasSubstr(R"(Formulas for inner (paper)
  l2.hit_impact (impact): share of cycles for loads that hit L2
    = latency.l2 * (l1d.load_misses - l2.load_misses) / cycles
    = 10 * (4000000 - 1000000) / 400000000
    = 7.5% of cycles
)"));
}

TEST_F(Metrics, SurviveACircularDefinitionInASavedRun) {
    countersign::Run run = computed();
    run.definitions = {{.name = "a", .formula = "b + loads"}, {.name = "b", .formula = "a + loads"}};
    compute_metrics(run);
    EXPECT_THAT(run.metric("a")->reason, HasSubstr("circular"));
}

}  // namespace
}  // namespace countersign::testing
