#include "config/cpu_file.hpp"
#include "fixture.hpp"
#include "support/text.hpp"

namespace countersign::testing {
namespace {

using CpuChoice = CatalogTest;

TEST_F(CpuChoice, IsTheShippedFileThatMatchesOrElseGeneric) {
    EXPECT_EQ(catalog().host_cpu(), "generic");
    identity = {.vendor = "GenuineIntel", .family = 6, .model = 0x9e};
    EXPECT_EQ(catalog().host_cpu(), "intel-skylake");
    identity = {.vendor = "AuthenticAMD", .family = 0x1a, .model = 0x44};
    EXPECT_EQ(catalog().host_cpu(), "amd-zen5");
    identity = {.implementer = 0x41, .part = 0xd0c};
    EXPECT_EQ(catalog().host_cpu(), "arm-neoverse-n1");
}

TEST_F(CpuChoice, PrefersTheEarlierFolderThenTheChildThenTheNarrowerMatch) {
    identity = {.vendor = "GenuineIntel", .family = 6, .model = 0x9e};
    write("second/cpus/a.yaml", "cpu: wide\nmatch: {vendor: GenuineIntel}\n");
    EXPECT_EQ(catalog().host_cpu(), "wide");
    write("second/cpus/b.yml", "cpu: narrow\nmatch:\n  vendor: genuineintel\n  models:\n  - 0x90-0x9f\n");
    EXPECT_EQ(catalog().host_cpu(), "narrow");
    write("second/cpus/c.yaml", "cpu: child\nmatch: {family: 6}\nextends: narrow\n");
    EXPECT_EQ(catalog().host_cpu(), "child");
    write("first/cpus/z.yaml", "{Cpu: earlier, Match: [{vendor: Other}, {family: 6}]}");
    EXPECT_EQ(catalog().host_cpu(), "earlier");
}

TEST_F(CpuChoice, SaysSoWhenTwoFilesMatchEqually) {
    write_cpu("");
    write("first/cpus/twin.yaml", "cpu: twin\nmatch: {vendor: Toy, family: 6, models: [1, 2]}\n");
    EXPECT_THAT(schedule({{.events = {"page_faults"}}}).caveats, ElementsAre(HasSubstr("both match this machine")));
}

TEST_F(CpuChoice, LetsAFileExtendTheOneThatItHides) {
    identity = {.vendor = "GenuineIntel", .family = 6, .model = 0x2a};
    write("first/cpus/mine.yaml",
          "cpu: intel-sandybridge\nextends: intel-sandybridge\nlatencies: {memory: 7 cycles}\n");
    const Schedule found = schedule({{.metrics = {"llc.miss_impact"}}});
    EXPECT_EQ(found.recipes.constants.at("latency.memory"), 7);
    EXPECT_THAT(found.uncountable, IsEmpty());
}

TEST_F(CpuChoice, RefusesAnotherMachinesFileOnlyOnHardware) {
    const ScheduleRequest request{.selection = {.events = {"llc.misses"}}, .cpu = "intel-sandybridge"};
    EXPECT_THAT(refusal_of([&] { (void)schedule(request); }), HasSubstr("is not this machine's"));
    backend.abilities = {.simulates = true};
    EXPECT_EQ(schedule(request).caches.llc->size_bytes, 8U << 20U);
}

TEST_F(CpuChoice, StopsAtABrokenFileEvenIfNoEventOfItIsNeeded) {
    for (const char* text :
         {"cpu: x\nevents: [open\n", "cpu: x\nevents:\n\tA: 1\n", "cpu: x\n  counters: 4\n", "cpu: x\ncpu: y\n",
          "cpu: x\ncountres: 4\n", "cpu: x\nmatch: {model: 3}\n", "cpu:x\n", ""}) {
        write("first/cpus/x.yaml", text);
        EXPECT_THAT(refusal_of([&] { (void)catalog().host_cpu(); }), HasSubstr("x.yaml:")) << text;
    }
}

TEST_F(CpuChoice, FindsAMatchThatStandsFarDownALargeFile) {
    write("first/cpus/x.yaml", "cpu: late\n" + repeated("# padding\n", 1000) + "match: {vendor: Toy}\n");
    EXPECT_EQ(catalog().host_cpu(), "late");
}

TEST_F(CpuChoice, ReadsOnlyTheBeginningOfALongFileForAnotherMachine) {
    write("first/cpus/x.yaml",
          "cpu: x\nmatch: {vendor: Other}\nmust_count:\n" + repeated("- EVENT\n", 1000) + "a: b: c\n");
    EXPECT_EQ(catalog().host_cpu(), "generic");
    EXPECT_THAT(refusal_of([&] { (void)catalog().events("x"); }), HasSubstr("x.yaml:1004:"));
}

TEST_F(CpuChoice, GoesByTheTextOfAShippedFileThatWasEdited) {
    identity = {.vendor = "GenuineIntel", .family = 6, .model = 0x3e};
    std::string text = read_file(source_path("configs/cpus/intel-sandybridge.yaml"));
    write("x.yaml", text);
    EXPECT_FALSE(CpuFile(path("x.yaml"), 0).fit(identity));
    write("x.yaml", text.replace(text.find("0x2a"), 4, "0x3e"));
    EXPECT_TRUE(CpuFile(path("x.yaml"), 0).fit(identity));
}

TEST_F(CpuChoice, TakesTheStarterFileAsItIsOffered) {
    for (const CpuIdentity& unknown : {identity, CpuIdentity{.implementer = 0x61, .part = 0x22}}) {
        identity = unknown;
        write("first/cpus/mine.yaml", starter_cpu_file(identity));
        EXPECT_NE(catalog().host_cpu(), "generic");
        EXPECT_THAT(catalog().check({path("first/cpus/mine.yaml")}), IsEmpty());
    }
}

TEST_F(CpuChoice, AUsersFileOfAShippedNameIsInheritedOnlyIfItExtendsThatName) {
    const auto names = [&] {
        std::vector<std::string> all;
        for (const CatalogEntry& entry : catalog().events("intel-arrowlake")) all.push_back(entry.name);
        return joined(all, " ");
    };
    write("first/cpus/mine.yaml", "cpu: intel-meteorlake\nevents: {MY_EVENT: {event: 1}}\n");
    EXPECT_THAT(names(), AllOf(HasSubstr("LONGEST_LAT_CACHE.MISS"), Not(HasSubstr("MY_EVENT"))));
    write("first/cpus/mine.yaml", "cpu: intel-meteorlake\nextends: intel-meteorlake\nevents: {MY_EVENT: {event: 1}}\n");
    EXPECT_THAT(names(), HasSubstr("MY_EVENT"));
}

}  // namespace
}  // namespace countersign::testing
