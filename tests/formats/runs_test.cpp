#include "releases.hpp"

#include <nlohmann/json.hpp>

#include <set>
#include <sstream>

namespace countersign::testing {
namespace {

using Json = nlohmann::json;

/// The cache lines that the saved program reads in its region "scan".
constexpr double scanned_lines = 16384;

/// A later version may write more, but each value must still be where it was.
void expect_nothing_lost(const Json& saved, const Run& run) {
    const Json before = saved.flatten();
    const Json after = Json::parse(to_json(run)).flatten();
    for (const auto& [place, value] : before.items()) {
        ASSERT_TRUE(after.contains(place)) << place << " is lost";
        ASSERT_EQ(after.at(place), value) << place;
    }
}

class ReleasedRuns : public ReleaseTest {
protected:
    [[nodiscard]] std::vector<std::string> files() const { return names_in(path("runs")); }

    /// The file, or each line of a timeline.
    [[nodiscard]] std::vector<std::string> documents_in(const std::string& name) const {
        const std::string text = read_file(path("runs/" + name));
        if (!name.ends_with(".jsonl")) return {text};
        std::vector<std::string> lines;
        std::istringstream stream{text};
        for (std::string line; std::getline(stream, line);) lines.push_back(line);
        return lines;
    }

    /// The sum of the page faults in rows that have `part`.
    template <class Part>
    static double faults_by(const countersign::Run& run, Part Slice::* part,
                            const std::optional<std::string>& region = {}) {
        double sum = 0;
        for (const Reading& row : run.readings)
            if (row.event == "page_faults" && row.region == region && row.*part) sum += row.value.value();
        return sum;
    }
};

TEST_P(ReleasedRuns, HoldEveryKeyOfSchemaOneBetweenThem) {
    std::set<std::string> keys;
    for (const std::string& name : files()) {
        const Json run = Json::parse(documents_in(name).back());
        for (const auto& [key, value] : run.items()) keys.insert(key);
    }
    for (const char* key :
         {"schema",       "command",     "exit_status",     "machine",        "rank",    "settings", "caveats",
          "readings",     "metrics",     "socket_readings", "socket_metrics", "regions", "verdicts", "sites",
          "objects",      "sources",     "miss_cycles",     "merged_ranks",   "balance", "findings", "curves",
          "expectations", "definitions", "constants",       "assumptions"})
        EXPECT_TRUE(keys.contains(key)) << key;
}

TEST_P(ReleasedRuns, KeepEveryKeyAndValue) {
    for (const std::string& name : files()) {
        SCOPED_TRACE(name);
        // A timeline opens as its last line, with the rows of all.
        Json whole;
        std::map<std::string, Json> rows;
        for (const std::string& text : documents_in(name)) {
            whole = Json::parse(text);
            expect_nothing_lost(whole, run_from_json(text, name));
            for (const char* key : {"readings", "metrics"})
                for (const Json& row : whole.value(key, Json::array())) rows[key].push_back(row);
        }
        whole.update(Json(rows));
        expect_nothing_lost(whole, opened(name));
    }
}

TEST_P(ReleasedRuns, AreReportedInEveryFormatThatApplies) {
    for (const std::string& name : files()) {
        SCOPED_TRACE(name);
        const Json saved = Json::parse(documents_in(name).back());
        const std::string report = "countersign report runs/" + name + " --format ";
        const std::string subject = saved.contains("findings") ? saved["findings"][0]["name"]
                                    : saved.contains("curves") ? saved["curves"][0]["name"]
                                    : saved.contains("sites")  ? saved["sites"][0]["function"]
                                                               : saved["readings"][0]["event"];
        for (const char* format : {"table", "csv", "html"})
            EXPECT_THAT(output_of(report + format), HasSubstr(subject)) << format;
        if (saved.contains("sites")) {
            EXPECT_THAT(output_of(report + "callgrind"), HasSubstr(subject));
        }
        EXPECT_EQ(output_of(report + "json"), to_json(opened(name)));
    }
}

TEST_P(ReleasedRuns, ShowNoRegressionAgainstThemselves) {
    for (const std::string& name : files()) {
        const countersign::Run run = opened(name);
        const auto is_total = [](const Reading& row) { return row.is_total() && row.value; };
        const auto total = std::ranges::find_if(run.readings, is_total);
        if (total == run.readings.end()) continue;
        EXPECT_THAT(output_of("countersign diff --fail-above 0% runs/" + name + " runs/" + name),
                    HasSubstr(total->event));
    }
}

TEST_P(ReleasedRuns, GiveTheSameMetricsFromTheirDefinitions) {
    for (const std::string& name : files()) {
        const countersign::Run saved = opened(name);
        countersign::Run again = saved;
        compute_metrics(again);
        for (const Metric& metric : saved.metrics) {
            const auto found = std::ranges::find_if(again.metrics, [&](const Metric& each) {
                return each.name == metric.name && each.slice() == metric.slice();
            });
            ASSERT_NE(found, again.metrics.end()) << name << ": " << metric.name;
            EXPECT_EQ(found->value, metric.value) << name << ": " << metric.name;
        }
    }
}

TEST_P(ReleasedRuns, OfStatHaveTheirCountsAndQualities) {
    const auto simulated = opened("stat-simulated.json");
    EXPECT_THAT(simulated.command, ElementsAre("./app", "100"));
    EXPECT_EQ(simulated.machine.host, "example");
    EXPECT_EQ(simulated.reading("l1d.load_misses")->quality, Quality::simulated);
    EXPECT_NEAR(reading_value(simulated, "l1d.load_misses", "scan"), scanned_lines, 20);

    EXPECT_EQ(opened("stat-software.json").exit_status, 3);
    EXPECT_THAT(opened("stat-repeats.json").reading("page_faults", "fill")->samples,
                ::testing::AllOf(::testing::SizeIs(3), ::testing::Each(::testing::DoubleNear(100, 1))));
    EXPECT_NEAR(faults_by(opened("stat-threads.json"), &Slice::thread, "fill"), 200, 2);
    EXPECT_EQ(opened("stat-attached.json").reading("page_faults")->quality, Quality::counted);

    const auto machine = opened("stat-machine.json");
    EXPECT_EQ(faults_by(machine, &Slice::cpu), reading_value(machine, "page_faults"));
    EXPECT_EQ(faults_by(machine, &Slice::socket), reading_value(machine, "page_faults"));
}

TEST_P(ReleasedRuns, OfAPmuHaveTheirEncodingsAndQualities) {
    // The mock counts 50 of these misses for each 10,000 instructions.
    const auto counted = opened("stat-hardware.json");
    EXPECT_EQ(counted.reading("llc.load_misses")->encoding, "r20d1");
    EXPECT_DOUBLE_EQ(metric_value(counted, "llc.mpki"), 5);

    const auto scaled = opened("stat-scaled.json");
    EXPECT_EQ(scaled.reading("llc.misses")->quality, Quality::scaled);
    EXPECT_NEAR(scaled.reading("llc.misses")->running_share.value(), 0.5, 0.001);

    const auto dead = opened("stat-unavailable.json");
    EXPECT_EQ(dead.reading("llc.misses")->quality, Quality::unavailable);
    EXPECT_THAT(dead.reading("llc.misses")->reason, HasSubstr("reads 0"));

    const auto passes = opened("stat-passes.json");
    for (const char* event : {"r1d1", "r20d1"}) EXPECT_EQ(passes.reading(event)->quality, Quality::counted);
}

TEST_P(ReleasedRuns, OfATimelineHaveIntervalsEvenIfCutShort) {
    const auto whole = opened("timeline.jsonl");
    EXPECT_EQ(faults_by(whole, &Slice::time), reading_value(whole, "page_faults"));

    const auto cut = opened("timeline-cut.jsonl");
    EXPECT_GT(faults_by(cut, &Slice::time), 0);
    EXPECT_EQ(cut.reading("page_faults"), nullptr);
    EXPECT_THAT(cut.caveats, Contains(HasSubstr("cut short")));
}

TEST_P(ReleasedRuns, OfRecordHaveTheirSitesObjectsAndSources) {
    const auto simulated = opened("record-simulated.json");
    const Site& scan = simulated.sites.at(0);
    EXPECT_EQ(scan.function, "main");
    EXPECT_EQ(scan.stride_bytes, 64);
    EXPECT_NEAR(named(simulated.objects, "table").counts.at("l1d.load_misses"), scanned_lines, 1);
    EXPECT_EQ(named(simulated.objects, "heap from app.c:8").kind, ObjectKind::heap);
    EXPECT_TRUE(std::ranges::any_of(simulated.sources, [&](const SourceExcerpt& source) {
        const std::size_t index = scan.line - source.first_line;
        return source.file == scan.file && index < source.lines.size() &&
               source.lines[index].ends_with("(void)table[i];");
    }));

    const auto sampled = opened("record-sampled.json");
    EXPECT_EQ(sampled.settings.at("period"), "1");
    EXPECT_EQ(sampled.sites.at(0).counts.at("page_faults"), 256);
}

TEST_P(ReleasedRuns, OfCrosscheckAndEvalHaveTheirConclusions) {
    const Verdict models = opened("crosscheck.json").verdicts.at(0);
    EXPECT_EQ(models.verdict, Agreement::agree);
    EXPECT_THAT(models.backends, ElementsAre("simulator", "cachegrind"));
    EXPECT_EQ(opened("crosscheck-native.json").verdicts.back().verdict, Agreement::not_comparable);

    const auto evaluated = opened("eval.json");
    EXPECT_DOUBLE_EQ(metric_value(evaluated, "vtune.llc_miss_impact"), 180 * 600 / 1e6);
    EXPECT_EQ(evaluated.metric("vtune.l3_miss_rate")->kind, MetricKind::rate);
}

TEST_P(ReleasedRuns, OfExperimentsHaveTheirCurvesAndFindings) {
    const auto sweep = opened("run-sweep.json");
    const auto fill = std::ranges::find(sweep.curves, "fill", &Curve::region);
    ASSERT_NE(fill, sweep.curves.end());
    ASSERT_EQ(fill->points.size(), 3U);
    for (const CurvePoint& point : fill->points) EXPECT_NEAR(point.value.value(), std::stod(point.at), 1);

    const auto kernel = opened("run-kernel.json");
    EXPECT_EQ(named(kernel.findings, "llc.load_misses").value, 1);
    EXPECT_EQ(kernel.expectations.at(0).accesses, 1 << 18);

    const auto probe = opened("probe.json");
    EXPECT_EQ(named(probe.findings, "l1d.size").confidence, Confidence::high);
    EXPECT_EQ(probed_caches(probe).l1d.value().size_bytes, named(probe.findings, "l1d.size").claimed);
}

TEST_P(ReleasedRuns, OfRanksMergeAsTheyDid) {
    const auto rank = opened("rank.1.json");
    EXPECT_EQ(rank.rank.value().index, 1);
    EXPECT_EQ(rank.rank.value().size, 2);
    const auto merged = run_of("countersign merge runs/rank.*.json -o run.json");
    EXPECT_NEAR(reading_value(merged, "page_faults", "fill"), 400, 2);
    const Json saved = Json::parse(documents_in("merged.json").front());
    Json counts;
    for (const char* key : {"readings", "regions", "merged_ranks", "balance"}) counts[key] = saved.at(key);
    expect_nothing_lost(counts, merged);
}

TEST_P(ReleasedRuns, GiveTheirCachesToANewSimulation) {
    REQUIRE_SIMULATOR();
    for (const std::string name : {"stat-simulated.json", "record-simulated.json", "crosscheck.json"}) {
        const auto run = run_of("countersign stat -e loads -o run.json --cache-from runs/" + name + " -- true");
        EXPECT_EQ(run.machine.caches, parse_caches("l1i=32K:8,l1d=32K:8,l2=256K:4,llc=2M:16")) << name;
        EXPECT_EQ(run.machine.pages, name == "crosscheck.json" ? Pages::contiguous : Pages::scattered) << name;
    }
}

INSTANTIATE_TEST_SUITE_P(Each, ReleasedRuns, ::testing::ValuesIn(releases()), release_name);

}  // namespace
}  // namespace countersign::testing
