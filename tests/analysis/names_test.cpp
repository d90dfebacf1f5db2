// Names are right, or there are none.

#include "fixtures.hpp"

#include <countersign/diff.hpp>

namespace countersign::testing {
namespace {

using ::testing::Field;
using ::testing::IsSupersetOf;

/// Takes the event that the loops of version.c and generated.c cause 4,096 times, which chooses the backend.
class NamesOn : public ShellTest, public ::testing::WithParamInterface<std::string> {
protected:
    void SetUp() override { SKIP_FOR(is_sampled() ? lack_of_perf_events() : lack_of_backend("simulator")); }

    static bool is_sampled() { return GetParam() == "page_faults"; }
    static std::string record() {
        return "countersign record -e " + GetParam() + (is_sampled() ? "" : small_caches) + " -o run.json -- ";
    }
    static std::string build(const std::string& name, const std::string& flags) {
        return "gcc -O1 -g -DNAME=" + name + ' ' + program_source("version.c") + ' ' + flags;
    }
    static std::map<std::string, double> loops_in(const SavedRun& run) {
        std::map<std::string, double> loops;
        for (const auto& [function, counts] : counts_by_function(run))
            if (counts.at(GetParam()) > 4000) loops[function] = counts.at(GetParam());
        return loops;
    }
};

TEST_P(NamesOn, ComeFromTheProgramThatRanThoughItIsRebuilt) {
    for (const std::string flags : {"", " -Wl,--build-id=none"})
        EXPECT_THAT(loops_in(run_of(build("ran", "-o app" + flags) + " && " + build("never_ran", "-o next" + flags) +
                                    " && " + record() + "sh -c './app; mv next app'")),
                    ElementsAre(Pair("ran", sweeps(1))));
}

TEST_P(NamesOn, ComeFromEachVersionOfAPlugin) {
    const std::string builds = "gcc -o reload " + program_source("reload.c") + " && " +
                               build("first", "-shared -fPIC -o plugin.so") + " && " +
                               build("second", "-shared -fPIC -o next.so") + " && ";
    EXPECT_THAT(loops_in(run_of(builds + record() + "./reload 'mv next.so plugin.so'")),
                ElementsAre(Pair("first", sweeps(1)), Pair("second", sweeps(1))));

    // The simulator keeps a copy, where a sampler only holds the file open.
    const SavedRun run = run_of(builds + record() + "./reload 'cp next.so plugin.so'");
    EXPECT_THAT(loops_in(run),
                ElementsAre(Pair(is_sampled() ? "[plugin.so]" : "first", sweeps(1)), Pair("second", sweeps(1))));
    EXPECT_THAT(run.caveats, Contains(HasSubstr("has been replaced")).Times(is_sampled() ? 1 : 0));
}

TEST_P(NamesOn, ComeFromTheFileThatAnotherMountNamespaceHas) {
    REQUIRE_SUCCESS("mkdir in out && unshare -rm mount --bind in out", "a file system cannot be mounted here");
    EXPECT_THAT(loops_in(run_of(build("inside", "-o in/app") + " && " + build("outside", "-o out/app") + " && " +
                                record() + "unshare -rm sh -c 'mount --bind in out && out/app'")),
                ElementsAre(Pair("inside", sweeps(1))));
}

TEST_P(NamesOn, OfGeneratedCodeComeFromItsPerfMap) {
    REQUIRE_SUCCESS("gcc -O2 -g -o generated " + program_source("generated.c"), "the program is for x86-64");
    const auto named = [&](const std::string& names) {
        return stacks_of(run_of("map=$(" + record() + "./generated " + names + ") && rm \"$map\""), 4000);
    };
    EXPECT_THAT(named("'JS:*sweep app.js:1'"), ElementsAre(Pair("main;JS:*sweep app.js:1", sweeps(1))));
    EXPECT_THAT(named("replaced replacement"), ElementsAre(Pair("main;[generated code]", sweeps(1))));
}

INSTANTIATE_TEST_SUITE_P(Events, NamesOn, ::testing::Values("l1d.store_misses", "page_faults"));

class Names : public ShellTest {
protected:
    void SetUp() override { REQUIRE_SIMULATOR(); }

    [[nodiscard]] SavedRun recorded(const std::string& build) const {
        return run_of(build + " && countersign record -e l1d.store_misses" + small_caches + "-o run.json ./a.out");
    }
    [[nodiscard]] SavedRun of_rust(const std::string& flags) const {
        return run_of("rustc -O -g -o names " + flags + ' ' + program_source("names.rs") + " && " + record_l1_misses +
                      "./names");
    }

    static void expect_rust_lines(const SavedRun& run) {
        const std::vector<Site> sites = own_sites(run, "l1d.load_misses");
        EXPECT_EQ(sites.at(0).line, marked_line("names.rs", "line: hop"));
        EXPECT_EQ(sites.at(1).line, marked_line("names.rs", "line: lookup"));
        EXPECT_EQ(sites.at(1).function, "names::main");
        EXPECT_EQ(run.objects.at(0).line, marked_line("names.rs", "data: table"));
        EXPECT_EQ(run.objects.at(1).line, marked_line("names.rs", "data: map"));
    }
};

TEST_F(Names, QuoteNoSourceThatHasChangedSinceTheBuild) {
    const SavedRun run =
        recorded("cp " + program_source("version.c") + " app.c && gcc -g app.c && sleep 0.05 && sed -i '1i//' app.c");
    EXPECT_THAT(run.sources, IsEmpty());
    EXPECT_THAT(run.caveats, Contains(AllOf(HasSubstr("changed since the build"), HasSubstr("app.c"))));
    EXPECT_THAT(recorded("gcc -g app.c").sources, Not(IsEmpty()));
}

TEST_F(Names, SayWhenDebugInformationCannotBeUnpacked) {
    const std::string build = "gcc -g -Wl,--compress-debug-sections=zstd " + program_source("version.c");
    REQUIRE_SUCCESS(build, "this linker has no zstd");
    const SavedRun run = recorded("true");
    // A newer libdw reads it.
    EXPECT_THAT(run.caveats, Contains(HasSubstr("compressed with zstd")).Times(run.sites.at(0).line == 0 ? 1 : 0));
    EXPECT_THAT(run.caveats, Not(Contains(HasSubstr("build it with -g"))));
}

TEST_F(Names, OfInlinedLambdasAndLocalMethodsHaveTheirScopes) {
    for (const std::string flags : {"", " -flto", " -gsplit-dwarf"}) {
        const std::string build = "g++ -std=c++20 -O2 -g -o scopes " + program_source("scopes.cpp") + flags;
        const std::string local = "main;app::(anonymous namespace)::";
        EXPECT_THAT(
            stacks_of(run_of(build + " && " + record_l1_misses + "./scopes"), 4000),
            IsSupersetOf({Pair(local + "Grid::step;sweep", sweeps(1)), Pair(local + "Tree::step;sweep", sweeps(2)),
                          Pair(local + "both_ways(int);sweep", sweeps(3)),
                          Pair(std::string{"main;main::{lambda#1}::operator();sweep"}, sweeps(4)),
                          Pair(std::string{"main;main::{lambda#2}::operator();sweep"}, sweeps(5))}))
            << flags;
    }
}

TEST_F(Names, OfFortranAreTheSources) {
    REQUIRE_PROGRAM("gfortran");
    const SavedRun run = recorded("gfortran -O1 -fno-inline -g " + program_source("names.f90"));
    EXPECT_THAT(stacks_of(run, 15000),
                ElementsAre(Pair("main;names;grid::walk", ::testing::_), Pair("main;names;outside", ::testing::_)));
    EXPECT_EQ(run.objects.at(0).name, "grid::cells");
}

TEST_F(Names, OfRustAreDemangledAndItsLibraryIsNotTheUsers) {
    REQUIRE_PROGRAM("rustc");
    const SavedRun newer = of_rust("-C symbol-mangling-version=v0");
    EXPECT_EQ(newer.sites.at(0).function, "<names::Table<u32> as names::Hop>::hop");
    expect_rust_lines(newer);
    // The older mangling has a hash in place of the types.
    const SavedRun usual = of_rust("");
    EXPECT_THAT(usual.sites.at(0).function, ::testing::MatchesRegex("<names::Table<(T|u32)> as names::Hop>::hop"));
    expect_rust_lines(usual);

    const Diff rebuilt = diff(usual, of_rust("-C metadata=another"));
    EXPECT_THAT(rebuilt.functions, Not(Contains(Field(&FunctionChange::function, HasSubstr("hop")))));
}

TEST_F(Names, OfRustsBlocksAreTheUsersLinesOnMimalloc) {
    REQUIRE_PROGRAM("rustc");
    REQUIRE_SUCCESS("echo 'int main() {}' | gcc -x c - -lmimalloc", "mimalloc is not installed");
    expect_rust_lines(of_rust("--cfg on_mimalloc"));
}

}  // namespace
}  // namespace countersign::testing
