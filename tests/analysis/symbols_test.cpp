#include "fixtures.hpp"

namespace countersign::testing {
namespace {

/// Each loop of the programs stores to every line of 1 MiB.
constexpr double nearly_all_lines = 15'500;

class Symbols : public ShellTest {
protected:
    void SetUp() override { REQUIRE_SIMULATOR(); }

    [[nodiscard]] SavedRun recorded(const std::string& build, const std::string& command) const {
        return run_of(build + " && countersign record -e l1d.store_misses" + small_caches + "-o run.json -- " +
                      command);
    }

    /// The library is unloaded before the program ends.
    [[nodiscard]] SavedRun with_library(const std::string& treatment) const {
        return recorded("g++ -O1 -g -o names " + program_source("names.cpp") + " -ldl && gcc -O1 -g -shared -fPIC " +
                            program_source("library.c") + " -o library.so && " + treatment,
                        "./names ./library.so");
    }

    template <class Row>
    static Row heavy_row(const std::vector<Row>& rows, auto key, const std::string& name) {
        for (const Row& row : rows)
            if ((row.*key).starts_with(name) && count_of(row.counts, "l1d.store_misses") > nearly_all_lines) return row;
        ADD_FAILURE() << "no heavy row is called " << name;
        return {};
    }
    static Site site_in(const SavedRun& run, const std::string& function) {
        return heavy_row(run.sites, &Site::function, function);
    }
    static DataObject object_in(const SavedRun& run, const std::string& name) {
        return heavy_row(run.objects, &DataObject::name, name);
    }
};

class SymbolsOfBuild : public Symbols, public ::testing::WithParamInterface<std::string> {};

TEST_P(SymbolsOfBuild, NameInlinedCodeTemplatesGlobalsHeapAndStack) {
    REQUIRE_PROGRAM(GetParam().substr(0, GetParam().find(' ')));
    const SavedRun run = recorded(GetParam() + " -o names " + program_source("names.cpp") + " -ldl", "./names");

    const Site inlined = site_in(run, "shapes::poke(char volatile*)");
    EXPECT_EQ(inlined.line, marked_line("names.cpp", "line: inlined"));
    EXPECT_EQ(inlined.inlined_into, "shapes::fill_table()");
    EXPECT_EQ(site_in(run, "void shapes::fill<int>(std::vector<int").line, marked_line("names.cpp", "line: template"));

    const DataObject global = object_in(run, "shapes::table");
    EXPECT_EQ(global.file, source_path("tests/analysis/programs/names.cpp"));
    EXPECT_EQ(global.line, marked_line("names.cpp", "data: global"));
    EXPECT_EQ(object_in(run, "heap from names.cpp").line, marked_line("names.cpp", "data: vector"));
    EXPECT_EQ(object_in(run, "stack").kind, ObjectKind::stack);
}

INSTANTIATE_TEST_SUITE_P(Builds, SymbolsOfBuild,
                         ::testing::Values("g++ -O2 -gdwarf-5", "g++ -O2 -gdwarf-4 -no-pie", "g++ -O0 -g -gz",
                                           "g++ -O2 -g -gsplit-dwarf", "clang++-19 -O2 -gdwarf-5",
                                           "clang++-19 -O2 -gdwarf-4 -no-pie"));

TEST_F(Symbols, ComeFromALibraryThatWasLoadedAndUnloaded) {
    const SavedRun run = with_library("true");
    EXPECT_EQ(site_in(run, "library_entry").line, marked_line("library.c", "line: library"));
    EXPECT_EQ(site_in(run, "library_entry").module, "library.so");
    EXPECT_EQ(object_in(run, "library_table").line, 2U);
}

TEST_F(Symbols, ComeFromASeparateDebugFile) {
    const SavedRun run = with_library(
        "mkdir .debug && objcopy --only-keep-debug library.so .debug/library.debug && strip library.so && "
        "objcopy --add-gnu-debuglink=.debug/library.debug library.so");
    EXPECT_EQ(site_in(run, "library_entry").line, marked_line("library.c", "line: library"));
}

TEST_F(Symbols, OfAStrippedLibraryAreItsExportsWithACaveat) {
    const SavedRun run = with_library("strip library.so");
    EXPECT_EQ(site_in(run, "library_entry").line, 0U);
    EXPECT_EQ(object_in(run, "library_table").kind, ObjectKind::global);
    EXPECT_THAT(run.caveats, Contains(AllOf(HasSubstr("library.so"), HasSubstr("-g"))));
}

TEST_F(Symbols, OfADeletedProgramThatCouldNotBeCopiedAreLostButItsCountsAreNot) {
    const std::string build = "g++ -O1 -g -o names " + program_source("names.cpp") + " && truncate -s ";
    EXPECT_NE(recorded(build + "1M names", "sh -c './names; rm names'").sites.at(0).line, 0U);
    const SavedRun run = recorded(build + "300M names", "sh -c './names; rm names'");
    EXPECT_EQ(sum_over_sites(run, "l1d.store_misses"), reading_value(run, "l1d.store_misses"));
    EXPECT_EQ(run.sites.at(0).function, "[names]");
    EXPECT_THAT(run.caveats, Contains(HasSubstr("names could not be read")));
}

}  // namespace
}  // namespace countersign::testing
