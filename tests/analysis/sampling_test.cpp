#include "fixtures.hpp"

#include "perf_event/sampling/sample_log.hpp"

#include <countersign/report.hpp>

#include <cstring>

namespace countersign::testing {
namespace {

class Sampling : public ShellTest {
protected:
    void SetUp() override {
        REQUIRE_PERF_EVENTS();
        ASSERT_EQ(shell("gcc -O2 -g -pthread -o faults " + program_source("faults.c")).status, 0);
    }

    static void expect_faults_on_their_line(const SavedRun& run) {
        const Site& site = run.sites.at(0);
        EXPECT_EQ(site.function, "touch_pages");
        EXPECT_EQ(site.line, marked_line("faults.c", "line: faults"));
        EXPECT_GT(site.counts.at("page_faults"), 0.95 * reading_value(run, "page_faults"));
        EXPECT_EQ(run.objects.at(0).name, "pages");
    }
};

TEST_F(Sampling, PutsPageFaultsOnTheirLineAndObjectInThreadsAndChildren) {
    for (const std::string command :
         {"./faults 8000", "./faults 8000 thread", "./faults 8000 fork", "env ./faults 8000"}) {
        SCOPED_TRACE(command);
        const SavedRun run = run_of("countersign record -e page_faults -o run.json -- " + command);
        expect_faults_on_their_line(run);
        EXPECT_EQ(run.sites.at(0).counts.at("page_faults"), 8000);
        EXPECT_EQ(run.reading("page_faults")->quality, Quality::counted);
    }
}

TEST_F(Sampling, MultipliesByThePeriodAndStatesIt) {
    const SavedRun run = run_of("countersign record -e page_faults --period 11 -o run.json -- ./faults 8000");
    expect_faults_on_their_line(run);
    EXPECT_NEAR(run.sites.at(0).counts.at("page_faults"), 8000, 80);
    EXPECT_THAT(report_table(run, false), AllOf(HasSubstr("period 11;"), HasSubstr("0 lost; skid: none")));
}

TEST_F(Sampling, SaysThatATimerCanSkid) {
    const SavedRun run = run_of("countersign record -e task_clock -o run.json -- ./faults 0 spin");
    EXPECT_EQ(run.sites.at(0).function, "spin");
    EXPECT_EQ(run.settings.at("skid"), "possible for task_clock");
}

TEST_F(Sampling, WarnsOfTooFewSamples) {
    const SavedRun run = run_of("countersign record -e page_faults --period 1000 -o run.json -- ./faults 5000");
    EXPECT_THAT(run.caveats, Contains(HasSubstr("lower --period")));
}

TEST_F(Sampling, RaisesALowLimitOnOpenFiles) {
    const SavedRun run =
        run_of("ulimit -Sn 11; countersign record -e page_faults,task_clock -o run.json -- ./faults 5000");
    EXPECT_GE(reading_value(run, "page_faults"), 5000);
}

TEST_F(Sampling, OnAPmuTakesLoadMissesOrALatencyThreshold) {
    REQUIRE_MOCK();
    const std::string record = "MOCK_INTEL_LOG=$PWD/log mock-intel -- countersign record --period 1 -o run.json ";
    EXPECT_EQ(run_of(record + "-- ./faults 8000").sites.at(0).counts.at("llc.load_misses"), 8000);
    EXPECT_EQ(run_of(record + "-e MEM_TRANS_RETIRED.LOAD_LATENCY_GT_128 -- ./faults 8000").objects.at(0).name, "pages");
    EXPECT_THAT(read_file(path("log")), HasSubstr("config=0x1cd config1=0x80 "));
}

class SampledPaths : public ShellTest, public ::testing::WithParamInterface<std::string> {};

TEST_P(SampledPaths, ReachMainWithOrWithoutFramePointers) {
    REQUIRE_PERF_EVENTS();
    ASSERT_EQ(shell("gcc -O2 -g -o stacks " + GetParam() + ' ' + program_source("stacks.c")).status, 0);
    const auto faults = [](double count) { return DoubleNear(count, 3); };
    const SavedRun run = run_of("countersign record -e page_faults -o run.json ./stacks");
    // The frame of `deep` is larger than what the kernel copies.
    const std::string deep = GetParam() == "-fomit-frame-pointer" ? "[more calls];deep;touch" : "main;deep;touch";
    EXPECT_THAT(stacks_of(run, 30),
                UnorderedElementsAre(
                    Pair("main;small;touch", faults(40)), Pair("main;large;aligned;touch", faults(80)),
                    Pair(AllOf(::testing::StartsWith("main;"), EndsWith(";[signal];handler;touch")), faults(50)),
                    Pair(deep, faults(60))));
    EXPECT_EQ(sum_over_sites(run, "page_faults"), reading_value(run, "page_faults"));
}

INSTANTIATE_TEST_SUITE_P(Builds, SampledPaths, ::testing::Values("-fomit-frame-pointer", "-fno-omit-frame-pointer"));

TEST(SampleRows, ShareTheStacksOfAnInstructionAmongItsSamplesThatLostTheirs) {
    perf::SampleRows rows{{9, 0}};
    const perf::SampleRows::Place place{.code = {0, 100}};
    const auto rare = rows.call_of({}, {0, 1});
    const auto usual = rows.call_of({}, {0, 2});
    for (const auto call : {rare, usual, usual, usual}) rows.add_stack(place, call);
    for (int i = 0; i < 1000; ++i) rows.add_sample(place);
    rows.add_sample({.code = {0, 200}});
    Profile profile;
    EXPECT_EQ(rows.fill(profile, 1), 996U);
    std::map<std::optional<std::uint32_t>, double> by_call;
    for (const ProfileRow& row : profile.rows) by_call[row.call] += static_cast<double>(row.counts.at(0));
    EXPECT_THAT(by_call, ElementsAre(Pair(rows.omitted_call(), 1), Pair(rare, DoubleNear(250, 2)),
                                     Pair(usual, DoubleNear(750, 2))));
}

/// Feeds the log records as perf_event_open(2) lays them out, for the cases that need a PMU or a race.
class SampleRecords : public ::testing::Test {
protected:
    static constexpr std::uint64_t event_id = 9;
    static constexpr std::uint64_t process = 100;

    SampleRecords() { log.add_event(event_id, {}); }

    void add(std::uint32_t type, std::uint16_t misc, const std::vector<std::uint64_t>& words) {
        const perf_event_header header{type, misc, static_cast<std::uint16_t>(8 + 8 * words.size())};
        std::string record(header.size, '\0');
        std::memcpy(record.data(), &header, sizeof header);
        std::memcpy(record.data() + sizeof header, words.data(), 8 * words.size());
        log.add(record);
    }
    void sample(std::uint64_t time, std::uint64_t code, std::uint64_t data = 0, std::uint16_t misc = 0) {
        add(PERF_RECORD_SAMPLE, misc, {event_id, code, process, time, data});
    }
    /// `file` has at most 7 letters.
    void map(std::uint64_t time, std::uint64_t start, std::uint64_t length, std::string_view file) {
        std::uint64_t name = 0;
        std::memcpy(&name, file.data(), file.size());
        add(PERF_RECORD_MMAP2, 0, {process, start, length, 0, 0, 0, 0, 0, name, process, time, event_id});
    }
    std::vector<std::string> places() {
        log.end_round();
        log.end_round();
        const Profile profile = log.profile();
        std::vector<std::string> found;
        found.reserve(profile.rows.size());
        for (const ProfileRow& row : profile.rows)
            found.push_back(profile.modules[row.code.module].path + '+' + std::to_string(row.code.offset));
        return found;
    }

    perf::SampleLog log{1};
};

TEST_F(SampleRecords, AMappingThatIsReadARoundLateStillNamesItsSamples) {
    sample(20, 1005);
    log.end_round();
    map(10, 1000, 100, "/late");
    EXPECT_THAT(places(), ElementsAre("/late+5"));
}

TEST_F(SampleRecords, ANewMappingReplacesOnlyWhatItCovers) {
    map(1, 1000, 300, "/old");
    map(2, 1100, 100, "/new");
    for (const std::uint64_t code : {1050, 1150, 1250, 1350}) sample(3, code);
    EXPECT_THAT(places(), ElementsAre("/old+50", "/old+250", "/new+50", "[unknown]+0"));
}

TEST_F(SampleRecords, ExactAndLostSamplesAreCounted) {
    sample(1, 1000, 0, PERF_RECORD_MISC_EXACT_IP);
    sample(2, 1000);
    add(PERF_RECORD_LOST, 0, {event_id, 40, process, 3, event_id});
    add(PERF_RECORD_LOST_SAMPLES, 0, {2, process, 4, event_id});
    places();
    EXPECT_THAT(log.totals().samples, ElementsAre(2));
    EXPECT_THAT(log.totals().exact_samples, ElementsAre(1));
    EXPECT_EQ(log.totals().lost, 42U);
}

TEST_F(SampleRecords, AddressesInALargeGlobalDoNotPileUp) {
    constexpr std::uint64_t bytes = 1U << 24U;
    constexpr std::uint64_t samples = 100'000;
    map(0, bytes, bytes, "/data");
    for (std::uint64_t i = 0; i < samples; ++i) sample(1, bytes, bytes + i * 2'654'435'761 % bytes);
    EXPECT_LT(places().size(), 66'000U);
    EXPECT_THAT(log.totals().samples, ElementsAre(samples));
}

}  // namespace
}  // namespace countersign::testing
