#include "fixture.hpp"
#include "support/text.hpp"

namespace countersign::testing {
namespace {

struct Machine {
    std::string name;
    std::string cpu_file;
    /// The hardware events of a default run, each of which is exact.
    std::string default_events;
    /// What `record` samples.
    std::string sampled = "llc.load_misses";
    std::string options;
};

void PrintTo(const Machine& machine, std::ostream* out) { *out << machine.name; }

const std::string five_events = "instructions cycles l1d.load_misses l2.load_misses llc.load_misses";

class EveryMachine : public MachineTest, public ::testing::WithParamInterface<Machine> {
protected:
    void SetUp() override { REQUIRE_MOCK(GetParam().name); }
    [[nodiscard]] countersign::Run run_here(const std::string& command, const std::string& arguments) const {
        return run_on(GetParam().name, command, GetParam().options + ' ' + arguments);
    }
    /// The mock's weight of each, which must be a whole number and no 0.
    static std::map<std::string, double> weights_in(const countersign::Run& run,
                                                    const std::optional<std::string>& region) {
        std::map<std::string, double> weights;
        for (const Reading& reading : run.readings) {
            if (reading.region != region || reading.encoding.empty() || !reading.value) continue;
            EXPECT_EQ(reading.quality, Quality::counted) << reading.event;
            weights[reading.event] = *reading.value / reading_value(run, "page_faults", region);
        }
        return weights;
    }
    static auto has_default_events() {
        using namespace ::testing;
        std::vector<Matcher<std::pair<const std::string, double>>> each;
        for (const std::string& event : split(GetParam().default_events, ' ')) each.push_back(Pair(event, Ge(3)));
        return UnorderedElementsAreArray(each);
    }
};

INSTANTIATE_TEST_SUITE_P(
    Machines, EveryMachine,
    ::testing::Values(Machine{"kaby-lake", "intel-skylake", five_events + " llc.misses"},
                      Machine{"skylake-desktop", "intel-skylake", five_events},
                      Machine{"alder-lake", "intel-alderlake", five_events + " llc.misses loads"},
                      Machine{"alder-lake-big-only", "intel-alderlake", five_events + " llc.misses loads"},
                      Machine{"sapphire-rapids-guest", "intel-sapphirerapids",
                              "instructions cycles loads l1d.load_misses l2.load_misses", "l2.load_misses",
                              "-b perf_event"},
                      Machine{"zen4", "amd-zen4", five_events},
                      Machine{"graviton-guest", "arm-neoverse-n1", "instructions cycles llc.load_misses"},
                      Machine{"hotplug-guest", "intel-skylake-sp", five_events + " llc.misses"},
                      Machine{"unknown", "intel-generic", "instructions cycles llc.misses", "llc.misses"},
                      Machine{"unknown-hybrid", "intel-generic", "instructions cycles llc.misses", "llc.misses"}),
    [](const auto& test) {
        std::string name = test.param.name;
        std::ranges::replace(name, '-', '_');
        return name;
    });

TEST_P(EveryMachine, TheDefaultRunIsExact) {
    const countersign::Run run = run_here("stat", "-s default -e page_faults -- steps touch 10000");
    EXPECT_EQ(run.machine.cpu, GetParam().cpu_file);
    EXPECT_EQ(reading_in(run, "instructions").backend, "perf_event");
    EXPECT_THAT(weights_in(run, std::nullopt), has_default_events());
    for (const Metric& metric : run.metrics) EXPECT_NE(metric.quality, Quality::scaled) << metric.name;
}

TEST_P(EveryMachine, AShortRegionThatRunsOnceIsExact) {
    const countersign::Run run = run_here("stat", "-s default -e page_faults -- steps touch 1 begin touch 30 end");
    EXPECT_EQ(reading_value(run, "page_faults", "work"), 30);
    EXPECT_THAT(weights_in(run, "work"), has_default_events());
}

TEST_P(EveryMachine, RecordFindsTheFunction) {
    const countersign::Run run = run_here("record", "--period 1 -- steps touch 5000");
    ASSERT_THAT(run.sites, Not(IsEmpty()));
    EXPECT_EQ(run.sites[0].function, "touch_fresh_pages");
    EXPECT_EQ(run.sites[0].counts.at(GetParam().sampled), 5000);
    EXPECT_EQ(reading_in(run, GetParam().sampled).quality, Quality::counted);
}

TEST_P(EveryMachine, DoctorSaysWhatWorks) {
    const std::string said = shell(on(GetParam().name, "doctor -b perf_event")).out;
    const bool is_filtered = GetParam().name == "sapphire-rapids-guest";
    EXPECT_THAT(said, HasSubstr(is_filtered ? "perf_event  limited" : "perf_event  works"));
    if (is_filtered) {
        REQUIRE_SIMULATOR();
    }
    EXPECT_THAT(said,
                ::testing::ContainsRegex(is_filtered ? "default backend +simulator" : "default backend +perf_event"));
    EXPECT_EQ(said.find("countersign import") != std::string::npos, GetParam().cpu_file == "intel-generic") << said;
}

}  // namespace
}  // namespace countersign::testing
