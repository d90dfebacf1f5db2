#include "fixtures.hpp"

#include <countersign/report.hpp>

namespace countersign::testing {
namespace {

const std::string hostile_text = R"(</script><img src="probe.png"><script>document.title='ran'</script>)";

Run run_with_sites() {
    Run run = made_run({made_reading("loads", 1200), made_reading("stores", 9100)});
    run.sites = {{.function = "heavy", .file = "/src/app.c", .line = 7, .counts = {{"loads", 1000}, {"stores", 100}}},
                 {.function = "light", .file = "/src/app.c", .line = 9, .counts = {{"loads", 200}, {"stores", 9000}}}};
    return run;
}

/// Every text that comes from outside is the same piece of markup.
Run run_with_hostile_text() {
    Run run = run_with_sites();
    const std::string& text = hostile_text;
    run.command = run.caveats = {text};
    run.machine.host = run.machine.cpu = run.settings["period"] = text;
    run.sites[0] = {text, text, 1, text, text, run.sites[0].counts, {{text, 1}}};
    run.objects = {{{text, ObjectKind::heap, text, 1}, {}, run.sites[0].counts}};
    run.sources = {{text, 1, {text}}};
    run.readings.push_back(made_reading("l2." + text, 1));
    run.readings.push_back(made_reading(text, 1, text));
    run.readings.push_back(made_reading(text, 1));
    run.readings.back().time = 1;
    run.verdicts = {{text, text, {text}, Agreement::disagree, text}};
    run.findings = {{Value::of(1, Quality::counted), text, Confidence::low, text, text}};
    run.curves = {{.name = text, .parameter = text, .points = {{Value::of(1, Quality::counted), text}}}};
    run.balance = {{text, text, text}};
    return run;
}

TEST(SavedText, NamesThePlaceOfAFaultAndSkipsUnknownKeys) {
    const std::string start =
        R"({"schema": 1, "later": [{"key": [1]}], "command": [], "exit_status": 0, "machine": {"cpu": "c"})";
    EXPECT_EQ(run_from_json(start + '}', "text").machine.cpu, "c");
    for (const auto& [rest, message] :
         {std::pair<std::string, std::string>{R"(, "sites": [{"function": "f", "counts": {}}, {"function": "g"}]})",
                                              "/sites/1/counts is missing"},
          {R"(, "sites": [{"line": -1}]})", "/sites/0/line should be a whole number"},
          {R"(, "command": []})", "/command appears twice"},
          {R"(, "deep": )" + std::string(99, '['), "nested more than 32 deep"}})
        EXPECT_THAT([text = start + rest] { return run_from_json(text, "text"); },
                    ThrowsMessage<Error>(HasSubstr(message)));
}

TEST(Advice, FollowsTheCauseThatExposesMostCycles) {
    SavedRun run;
    run.miss_cycles = {{"l1d", 10}, {"llc", 200}};
    Counts counts{{"l1d.conflict_misses", 1000}, {"llc.capacity_misses", 100}};
    EXPECT_EQ(diagnose(counts, run).value().cause, Cause::capacity);
    EXPECT_EQ(diagnose(counts, run).value().level, "llc");
    counts["llc.strided_misses"] = 90;
    EXPECT_EQ(diagnose(counts, run).value().cause, Cause::conflict);
    EXPECT_DOUBLE_EQ(diagnose(counts, run).value().hidden_share, 0.6);
    EXPECT_FALSE(diagnose({{"cycles", 5}}, run));
}

TEST(Advice, BlamesOneWalkByColumnsOnCapacityThoughItsColdMissesCostMore) {
    SavedRun run;
    run.miss_cycles = {{"l1d", 14}, {"llc", 236}};
    Counts counts{{"l1d.cold_misses", 1000}, {"l1d.capacity_misses", 7000}, {"llc.cold_misses", 1000}};
    EXPECT_EQ(diagnose(counts, run).value().cause, Cause::capacity);
    EXPECT_EQ(diagnose(counts, run).value().level, "l1d");
    counts["l1d.capacity_misses"] = 1000;
    EXPECT_EQ(diagnose(counts, run).value().cause, Cause::cold);
    EXPECT_EQ(diagnose(counts, run).value().level, "llc");
}

class Report : public ShellTest {
protected:
    [[nodiscard]] std::string report_of(const SavedRun& run, const std::string& options = {}) const {
        write("run.json", to_json(run));
        const ShellResult result = shell("countersign report run.json " + options);
        EXPECT_EQ(result.status, 0) << result.err;
        return result.out;
    }
};

TEST_F(Report, SortsByTheEventAskedFor) {
    EXPECT_THAT(report_of(run_with_sites(), "--top 1"), AllOf(HasSubstr("83.3%"), Not(HasSubstr("light"))));
    EXPECT_THAT(report_of(run_with_sites(), "--top 1 --sort stores"),
                AllOf(HasSubstr("98.9%"), Not(HasSubstr("heavy"))));
    EXPECT_THAT(shell("countersign report run.json --sort cycles").err, HasSubstr("one of loads, stores"));
}

TEST_F(Report, PrintsCaveatsOnceInEveryFormat) {
    SavedRun run = run_with_sites();
    run.caveats = {"threads ran in turn"};
    for (const std::string format : {"table", "csv", "html", "callgrind"}) {
        const std::string text = report_of(run, "--format " + format);
        EXPECT_THAT(text, HasSubstr(run.caveats[0])) << format;
        EXPECT_EQ(text.find(run.caveats[0]), text.rfind(run.caveats[0])) << format;
    }
}

TEST_F(Report, KeepsEscapeCodesOutOfTheTerminal) {
    SavedRun run = run_with_sites();
    run.sites[0].function = "\x1b[2J";
    run.sources = {{"/src/app.c", 7, {"\x1b[2J"}}};
    EXPECT_THAT(report_of(run), Not(HasSubstr("\x1b")));
}

TEST_F(Report, WritesAProfileThatCallgrindsOwnToolReads) {
    REQUIRE_PROGRAM("callgrind_annotate");
    const std::string text =
        report_of(run_with_sites(), "-o callgrind.out.1 && callgrind_annotate callgrind.out.1 2>&1");
    EXPECT_THAT(text, ::testing::ContainsRegex("1,200 [^P]* 9,100 [^P]*PROGRAM TOTALS"));
    EXPECT_THAT(text, ::testing::ContainsRegex("1,000 [^/]* 100 [^/]*/src/app.c:heavy"));
    EXPECT_THAT(text, Not(HasSubstr("WARNING")));
}

TEST_F(Report, PlotsATimelineEvenIfItWasCutShort) {
    const ShellResult result = shell(R"(set -e
countersign stat -I 20 -e page_faults -o line.jsonl -- sleep 0.2
countersign report line.jsonl -o page.html
head -n 2 line.jsonl >cut.jsonl
countersign report cut.jsonl)");
    EXPECT_THAT(result.out, AllOf(HasSubstr("page_faults per interval"), HasSubstr("cut short"))) << result.err;
    EXPECT_THAT(read_file(path("page.html")), AllOf(HasSubstr("<svg"), HasSubstr("page_faults per interval")));
}

class Page : public ShellTest {
protected:
    void SetUp() override {
        REQUIRE_PROGRAM("chromium");
        if (shell("command -v chromium").out.starts_with("/snap/")) GTEST_SKIP() << "a snap cannot read files in /tmp";
    }

    /// The value of a script that runs once `html` has loaded. `refused` counts the requests that the page attempted.
    [[nodiscard]] std::string evaluated(std::string html, const std::string& script) const {
        html.insert(html.find("<title>"),
                    "<script>let refused = 0; addEventListener('securitypolicyviolation', () => ++refused);"
                    "addEventListener('load', () => setTimeout(() => { document.documentElement.textContent ="
                    "'[[' + (() => {" +
                        script + "})() + ']]'; }, 100));</script>");
        write("page.html", html);
        const std::string dom = shell(R"(((EUID == 0)) && sandbox=--no-sandbox
chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync $sandbox --user-data-dir="$PWD/profile" --virtual-time-budget=5000 \
    --dump-dom "file://$PWD/page.html")")
                                    .out;
        const std::size_t start = dom.find("[[") + 2;
        return dom.substr(start, dom.find("]]") - start);
    }
};

TEST_F(Page, ShowsMarkupAsTextAndRequestsNothing) {
    const std::string html = report_html(run_with_hostile_text());
    const std::string script = R"(
        const shows = (selector) => document.querySelector(selector).textContent.includes('</' + 'script><img');
        return [refused, performance.getEntriesByType('resource').length, document.images.length,
                document.scripts.length, shows('title'), shows('.source code'), shows('.card pre'), shows('svg')];)";
    EXPECT_EQ(evaluated(html, script), "0,0,0,2,true,true,true,true");
    EXPECT_EQ(evaluated(html + "<img src=probe.png>", "return refused"), "1");
}

TEST_F(Page, SortsAndFiltersItsTables) {
    EXPECT_EQ(evaluated(report_html(run_with_sites()), R"(
        const table = document.querySelector('table');
        const names = () => [...table.tBodies[0].rows].filter((row) => !row.hidden).map((row) => row.cells[4].textContent);
        const seen = [names()];
        for (const column of [2, 2, 1]) { table.querySelectorAll('th')[column].click(); seen.push(names()); }
        const search = document.querySelector('input');
        search.value = 'LIGHT';
        search.dispatchEvent(new Event('input'));
        return [...seen, names()].join(' ');)"),
              "heavy,light light,heavy heavy,light heavy,light light");
}

TEST(LargePage, KeepsTheLeadersOfEveryColumnAndNoMore) {
    SavedRun run = run_with_sites();
    run.sites.insert(run.sites.begin() + 1, 20'000, {.function = "filler", .counts = {{"loads", 500}, {"stores", 1}}});
    const std::string html = report_html(run);
    EXPECT_THAT(html, HasSubstr("app.c:9"));
    EXPECT_LT(html.size(), 300'000U);
}

}  // namespace
}  // namespace countersign::testing
