#include "mock_test.hpp"
#include "support/text.hpp"

#include <algorithm>

// The real backends on a real PMU. Each test also runs under the mock, so that it is tried on machines without one.
namespace countersign::testing {
namespace {

constexpr double missing_loads = 2e6;

struct TestedPmu {
    std::string name;
    /// What comes before each command.
    std::string launcher;
    /// It has `missing_loads` in its region "chase".
    std::string program;
};

void PrintTo(const TestedPmu& pmu, std::ostream* out) { *out << pmu.name; }

const auto tested_pmus =
    ::testing::Values(TestedPmu{"real", "", "missing_loads"},
                      TestedPmu{"mock", "MOCK_INTEL_WEIGHTS=0x20d1=100 mock-intel -- ", "missing_loads 20000"});

/// A command that succeeds where the backend's tool counts by itself.
const std::map<std::string, std::string> tool_trials{
    {"perf_event", "true"},
    {"papi", "papi_counts"},
    {"likwid", "sh -c 'for access in 0 1; do likwid-perfctr -M $access -C S0:0 -g BRANCH true && exit; done'"},
    {"pcm",
     "env PCM_NO_MSR=1 PCM_KEEP_NMI_WATCHDOG=1 PCM_NO_RDT=1 "
     "/usr/sbin/pcm-raw 0.01 -i=1 -pid $$ -e core/config=0xc0,name=instructions"}};

class PmuTest : public ShellTest {
protected:
    [[nodiscard]] Lack lack_of(const TestedPmu& pmu) const {
        return pmu.launcher.empty() ? lack_of_pmu() : lack_of_mock();
    }
    [[nodiscard]] Lack lack_of(const TestedPmu& pmu, const std::string& backend) const {
        if (Lack lack = lack_of_backend(backend)) return lack;
        return lack_unless(pmu.launcher + tool_trials.at(backend), backend + " cannot count here by itself");
    }
};

class HardwareBackend : public PmuTest, public ::testing::WithParamInterface<std::tuple<TestedPmu, std::string>> {};

TEST_P(HardwareBackend, CountsAMissForEachLoadThatMustMiss) {
    const auto& [pmu, backend] = GetParam();
    SKIP_FOR(lack_of(pmu));
    SKIP_FOR(lack_of(pmu, backend));
    const countersign::Run run =
        run_of(pmu.launcher + "countersign stat -e llc.load_misses -o run.json -b " + backend + " -- " + pmu.program);
    EXPECT_GT(reading_value(run, "llc.load_misses"), 0.8 * missing_loads);
    if (backend == "pcm") return;
    EXPECT_NEAR(reading_value(run, "llc.load_misses", "chase"), missing_loads, 0.2 * missing_loads);
}

INSTANTIATE_TEST_SUITE_P(Each, HardwareBackend,
                         ::testing::Combine(tested_pmus, ::testing::Values("perf_event", "papi", "likwid", "pcm")),
                         [](const auto& each) { return std::get<0>(each.param).name + '_' + std::get<1>(each.param); });

class Hardware : public PmuTest, public ::testing::WithParamInterface<TestedPmu> {
protected:
    static void expect_agreement_with_perf_event(const countersign::Run& run, const std::string& backend,
                                                 const std::string& event, const std::optional<std::string>& region) {
        SCOPED_TRACE(backend + ", " + event + ", " + region.value_or("the whole command"));
        const auto reading_from = [&](const std::string& name) {
            const auto found = std::ranges::find_if(run.readings, [&](const Reading& row) {
                return row.backend == name && row.event == event && row.region == region && row.is_total();
            });
            return found != run.readings.end() ? *found : Reading{};
        };
        const Reading reading = reading_from(backend);
        ASSERT_TRUE(reading.value) << reading.reason;
        // Whatever else runs on the CPU adds to such a count.
        if (reading.scope == Scope::cpu && reading.value > reading_from("perf_event").value) return;
        EXPECT_TRUE(std::ranges::any_of(run.verdicts, [&](const Verdict& verdict) {
            return verdict.event == event && verdict.region == region && verdict.verdict == Agreement::agree &&
                   std::ranges::count(verdict.backends, backend) == 1 &&
                   std::ranges::count(verdict.backends, "perf_event") == 1;
        })) << to_json(run);
    }
};

TEST_P(Hardware, EveryBackendAgreesWithPerfEventOnThoseMisses) {
    const TestedPmu& pmu = GetParam();
    SKIP_FOR(lack_of(pmu));
    std::vector<std::string> working;
    for (const std::string backend : {"papi", "likwid", "pcm"})
        if (!lack_of(pmu, backend)) working.push_back(backend);
    if (working.empty()) GTEST_SKIP() << "none of PAPI, LIKWID and PCM counts here by itself";
    const countersign::Run run =
        run_of(pmu.launcher + "countersign crosscheck -e instructions,llc.load_misses -o run.json -b perf_event," +
               joined(working, ",") + " -- " + pmu.program);
    for (const std::string& backend : working)
        for (const std::string event : {"instructions", "llc.load_misses"}) {
            expect_agreement_with_perf_event(run, backend, event, std::nullopt);
            if (backend != "pcm") expect_agreement_with_perf_event(run, backend, event, "chase");
        }
}

INSTANTIATE_TEST_SUITE_P(Each, Hardware, tested_pmus, ::testing::PrintToStringParamName());

}  // namespace
}  // namespace countersign::testing
