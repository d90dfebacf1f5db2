#include "perfmon.hpp"

#include <countersign/import.hpp>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

// The importers on the vendors' real files, where those are at hand.
namespace countersign::testing {
namespace {

class VendorFiles : public ShellTest {
protected:
    void expect_check_passes(const ImportedCpu& cpu) const {
        write("imported.yaml", cpu.yaml);
        for (const Problem& problem : Catalog{}.check({path("imported.yaml")}))
            EXPECT_TRUE(problem.only_warning) << problem.message;
    }
};

TEST_F(VendorFiles, IntelsFormulasEvaluateAsInPythonAfterImport) {
    if (perfmon_folder().empty()) GTEST_SKIP() << no_perfmon;
    REQUIRE_PROGRAM("python3");
    const ShellResult result =
        shell(fmt::format("python3 {} {} 1", quoted_word(source_path("tests/cpus/compare_with_python.py")),
                          quoted_word(perfmon_folder())));
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    EXPECT_THAT(result.out, ::testing::HasSubstr(" 0 wrong"));
}

TEST_F(VendorFiles, IntelsFilesImportWholeAndPassCheck) {
    if (perfmon_folder().empty()) GTEST_SKIP() << no_perfmon;
    for (const char* folder : {"/NHM-EP", "/SKL", "/ADL"}) {
        const ImportedCpu cpu = import_cpu({.paths = {perfmon_folder() + folder}, .name = "imported"});
        EXPECT_GT(cpu.events, 500U) << folder;
        EXPECT_EQ(std::ranges::count(cpu.gaps, false, &ImportGap::written), 0) << folder;
        expect_check_passes(cpu);
    }
}

class RecentIntelFolder : public VendorFiles, public ::testing::WithParamInterface<std::string> {};

TEST_P(RecentIntelFolder, ImportsWithLoadMissesAndTopDown) {
    if (perfmon_folder().empty()) GTEST_SKIP() << no_perfmon;
    const std::string folder = perfmon_folder() + '/' + GetParam();
    if (!std::filesystem::exists(folder)) GTEST_SKIP() << "this copy of Intel's files lacks " << GetParam();
    const ImportedCpu cpu = import_cpu({.paths = {folder}, .name = "imported"});
    expect_check_passes(cpu);
    EXPECT_THAT(cpu.yaml, ::testing::HasSubstr("\n  topdown: {"));
    const ShellResult listing = shell("countersign list events --cpu imported.yaml llc.load_misses");
    EXPECT_THAT(listing.out, ::testing::HasSubstr("MEM_LOAD_UOPS_")) << listing.err;
}

INSTANTIATE_TEST_SUITE_P(VendorFiles, RecentIntelFolder, ::testing::Values("SRF", "CWF", "MTL", "LNL", "ARL", "PTL"),
                         [](const auto& each) { return each.param; });

TEST_F(VendorFiles, LikwidsGroupsForTheShippedCpusConvert) {
    const std::string groups = "/usr/share/likwid/perfgroups/";
    if (!std::filesystem::exists(groups + "zen3")) GTEST_SKIP() << "LIKWID's groups are not installed in " << groups;
    std::size_t converted = 0;
    std::size_t failed = 0;
    for (const char* folder :
         {"nehalem", "nehalemEX", "westmere",  "westmereEX", "sandybridge", "sandybridgeEP", "ivybridge", "ivybridgeEP",
          "haswell", "haswellEP", "broadwell", "broadwellD", "broadwellEP", "skylake",       "skylakeX",  "CLX",
          "ICL",     "ICX",       "TGL",       "RKL",        "zen",         "zen2",          "zen3",      "arm8_n1"}) {
        const ImportedCpu cpu =
            import_cpu({.format = ImportFormat::likwid, .paths = {groups + folder}, .name = "imported"});
        converted += cpu.metrics;
        failed += static_cast<std::size_t>(std::ranges::count(cpu.gaps, false, &ImportGap::written));
        expect_check_passes(cpu);
    }
    RecordProperty("converted", fmt::format("{} of {}", converted, converted + failed));
    EXPECT_GT(converted, 99 * failed);
}

}  // namespace
}  // namespace countersign::testing
