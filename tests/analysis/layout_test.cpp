#include "fixtures.hpp"

#include <fmt/core.h>

namespace countersign::testing {
namespace {

constexpr std::uint64_t elements = 8192;
constexpr std::uint64_t kibibyte = 1024;

class Layouts : public ShellTest {
protected:
    void SetUp() override {
        REQUIRE_SIMULATOR();
        ASSERT_EQ(shell("gcc -O2 -g -o layouts " + program_source("layouts.c")).status, 0);
    }

    [[nodiscard]] SavedRun recorded(const std::string& arguments) const { return run_of(record + arguments); }

    static DataObject heap_at(const SavedRun& run, const std::string& mark) {
        return object_at(run, "layouts.c", "/* " + mark);
    }

    /// Each as "name offset+bytes accesses".
    static std::vector<std::string> fields_of(const DataObject& object) {
        std::vector<std::string> fields;
        fields.reserve(object.element_fields.size());
        for (const ObjectField& field : object.element_fields)
            fields.push_back(fmt::format("{} {}+{} {}", field.name, field.offset, field.bytes, field.accesses));
        return fields;
    }

    const std::string record = "countersign record" + small_caches + "-o run.json ./layouts ";
};

TEST_F(Layouts, HaveTheWorkedOutSizesFieldsAndLineUse) {
    const SavedRun run = recorded("both 10");
    const DataObject particles = heap_at(run, "all");
    EXPECT_EQ(particles.type, "particle");
    EXPECT_EQ(particles.bytes, 128 * elements);
    EXPECT_EQ(particles.blocks, 1U);
    EXPECT_THAT(fields_of(particles), ElementsAre("x 0+8 81920", "name 8+108 0", "mass 120+8 81920"));
    EXPECT_EQ(particles.line_use, 0.125);
    const DataObject pairs = row_named(run.objects, &DataObject::name, "pairs");
    EXPECT_EQ(pairs.type, "pair");
    EXPECT_EQ(pairs.bytes, 256 * kibibyte);
    EXPECT_THAT(fields_of(pairs), ElementsAre("key 0+4 327680", "value 4+4 0"));
    EXPECT_EQ(pairs.line_use, 0.5);
    EXPECT_NEAR(row_named(run.sites, &Site::function, "weigh").line_use.value_or(0), 0.125, 1e-3);
    EXPECT_NEAR(row_named(run.sites, &Site::function, "add_keys").line_use.value_or(0), 0.5, 1e-3);
}

TEST_F(Layouts, HaveCurvesThatFallAtEachArraysSize) {
    const SavedRun run = run_of("COUNTERSIGN_EXACT_LAYOUT=1 " + record + "both 10");
    const MissCurve particles = heap_at(run, "all").miss_curve;
    const MissCurve pairs = row_named(run.objects, &DataObject::name, "pairs").miss_curve;
    EXPECT_EQ(misses_at(particles, 896 * kibibyte), 10 * 16384);
    EXPECT_EQ(misses_at(particles, 1280 * kibibyte), 16384);
    EXPECT_NEAR(misses_at(pairs, 224 * kibibyte), 10 * 4096, 10);
    EXPECT_NEAR(misses_at(pairs, 320 * kibibyte), 4096, 1);
    EXPECT_EQ(working_set_bytes(pairs), 256 * kibibyte);
    EXPECT_EQ(working_set_bytes(run.miss_curve), 1024 * kibibyte);
    // The rest is the program's start.
    EXPECT_NEAR(misses_at(run.miss_curve, 512 * kibibyte), 10 * 16384 + 4096, 2500);
    EXPECT_EQ(run.miss_curve.back().bytes, 4096 * kibibyte);
}

TEST_F(Layouts, AreSampledWithinTwoPercentInALongRunThatNeedsNoMoreMemory) {
    const auto peak_kibibytes = [&](const std::string& rounds) {
        const std::string measure =
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:]); "
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";
        return std::stod(shell("python3 -c '" + measure + "' " + record + "both " + rounds).out);
    };
    // 350 million more accesses. The simulator's memory comes in huge pages, of which a few more or less get touched.
    const double in_short_run = peak_kibibytes("300");
    EXPECT_LT(peak_kibibytes("3000"), in_short_run + 4 * 2048);
    const DataObject particles = heap_at(load_run(path("run.json")), "all");
    EXPECT_NEAR(static_cast<double>(particles.element_fields.at(0).accesses) / elements, 3000, 60);
    EXPECT_NEAR(particles.line_use.value_or(0), 0.125, 0.0025);
    EXPECT_NEAR(misses_at(particles.miss_curve, 512 * kibibyte) / 16384, 3000, 60);
}

TEST_F(Layouts, HaveThePeakOfTheLiveBlocks) {
    const SavedRun run = recorded("blocks");
    const DataObject one = heap_at(run, "one");
    EXPECT_EQ(one.bytes, 300 * 128U);
    EXPECT_EQ(one.blocks, 3000U);
    EXPECT_THAT(fields_of(one), ElementsAre("x 0+8 3000", "name 8+108 0", "mass 120+8 3000"));
    const DataObject grown = heap_at(run, "grown");
    EXPECT_EQ(grown.bytes, 1024 * kibibyte);
    EXPECT_EQ(grown.blocks, 11U);
}

TEST_F(Layouts, AreBareOffsetsWithoutDebugInformation) {
    ASSERT_EQ(shell("strip --strip-debug layouts").status, 0);
    const SavedRun run = recorded("both 10");
    const DataObject& particles = run.objects.at(0);
    EXPECT_EQ(particles.type, "");
    EXPECT_EQ(particles.element_bytes, 128U);
    EXPECT_THAT(fields_of(particles), ElementsAre(" 0+8 81920", " 120+8 81920"));
    EXPECT_THAT(report_table(run, false), AllOf(HasSubstr("Fields of every 128 bytes of"), HasSubstr("(unused)")));
}

TEST_F(Layouts, AddUpAccessesButNotSizesOverProcessesAndRanks) {
    const DataObject forked = heap_at(recorded("fork 4"), "all");
    const DataObject merged = heap_at(
        run_of("for rank in 0 1; do OMPI_COMM_WORLD_RANK=$rank OMPI_COMM_WORLD_SIZE=2 countersign record" +
               small_caches + "-o rank-%r.json ./layouts both 4; done; countersign merge rank-?.json -o run.json"),
        "all");
    for (const DataObject& particles : {forked, merged}) {
        EXPECT_EQ(particles.bytes, 128 * elements);
        EXPECT_THAT(fields_of(particles), Contains("x 0+8 65536"));
        EXPECT_EQ(particles.line_use, 0.125);
        EXPECT_NEAR(misses_at(particles.miss_curve, 512 * kibibyte) / 16384, 8, 0.16);
    }
    EXPECT_EQ(forked.blocks, 1U);
    EXPECT_EQ(merged.blocks, 2U);
}

TEST_F(Layouts, OutliveAProgramThatIsKilled) {
    EXPECT_EQ(shell(record + "killed 100").status, 128 + SIGKILL);
    const DataObject particles = heap_at(load_run(path("run.json")), "all");
    EXPECT_EQ(particles.bytes, 128 * elements);
    EXPECT_NEAR(static_cast<double>(particles.element_fields.at(0).accesses) / elements, 100, 2);
}

TEST_F(Layouts, StayWithThePartThatUsesTheObject) {
    const SavedRun part = run_of(record + "both 10 && countersign report run.json --function weigh -o run.json");
    EXPECT_THAT(fields_of(heap_at(part, "all")), Contains("x 0+8 81920"));
    EXPECT_EQ(heap_at(part, "all").line_use, 0.125);
    EXPECT_THAT(part.objects, Not(Contains(::testing::Field(&DataObject::name, "pairs"))));
}

TEST_F(Layouts, AreDrawnWithLinesHolesAndLevels) {
    const SavedRun run = recorded("both 10");
    using ::testing::ContainsRegex;
    EXPECT_THAT(report_table(run, false),
                AllOf(HasSubstr("Fields of particle, 128 bytes"), ContainsRegex("0 +0 +8 +81,920 +#{20} +x\n"),
                      ContainsRegex("0-1 +8 +108 +0 +name\n"), ContainsRegex("1 +116 +4 +\\(hole\\)\n"),
                      HasSubstr("working set of 1 MiB"), ContainsRegex("l2 +llc")));
    EXPECT_THAT(report_html(run), AllOf(HasSubstr("(hole)"), HasSubstr("working set of 1 MiB")));
    EXPECT_THAT(report_csv(run), HasSubstr(",0.125,1048576,1,particle"));
}

TEST_F(Layouts, KeepNamesAsText) {
    SavedRun run = recorded("both 10");
    for (DataObject& object : run.objects) {
        object.type = "=1+<script>\x1b[2J";
        for (ObjectField& field : object.element_fields) field.name = "<img src=x>\x1b[2J";
    }
    EXPECT_THAT(report_html(run),
                AllOf(HasSubstr("&#60;img src=x&#62;"), Not(HasSubstr("<img src=x")), Not(HasSubstr("1+<script"))));
    EXPECT_THAT(report_table(run, false), AllOf(HasSubstr("<img src=x>"), Not(HasSubstr("\x1b"))));
    EXPECT_THAT(report_csv(run), AllOf(Not(HasSubstr(",=1+")), Not(HasSubstr("\x1b"))));
}

}  // namespace
}  // namespace countersign::testing
