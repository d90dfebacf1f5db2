#include "fixtures.hpp"

#include <sys/resource.h>

#include <numeric>

namespace countersign::testing {
namespace {

double sum_of(const std::map<std::string, double>& stacks) {
    return std::accumulate(stacks.begin(), stacks.end(), 0.0,
                           [](double sum, const auto& of) { return sum + of.second; });
}

class Paths : public ShellTest, public ::testing::WithParamInterface<std::string> {
protected:
    void SetUp() override {
        REQUIRE_SIMULATOR();
        REQUIRE_PROGRAM(GetParam().substr(0, GetParam().find(' ')));
        ASSERT_EQ(shell(GetParam() + " -std=c++20 -O2 -g -pthread -o paths " + program_source("paths.cpp")).status, 0);
    }

    /// Those of the sweeps, but for the one that ends `main`.
    [[nodiscard]] std::map<std::string, double> stacks_through(const std::string& way) const {
        const SavedRun run = run_of("ulimit -s 200000; " + record_l1_misses + "./paths " + way);
        EXPECT_EQ(sum_of(stacks_of(run)), reading_value(run, "l1d.load_misses"));
        std::map<std::string, double> stacks = stacks_of(run, 1000);
        std::erase_if(stacks, [](const auto& stack) { return !stack.first.ends_with(";sweep"); });
        EXPECT_THAT(stacks.extract("main;sweep").mapped(), sweeps(1)) << way;
        return stacks;
    }
};

TEST_P(Paths, AreExactAfterCallsThatDoNotReturn) {
    EXPECT_THAT(stacks_through("exception"),
                ElementsAre(Pair("main;catcher;sweep", sweeps(1)), Pair("main;catcher;work;sweep", sweeps(1))));
    EXPECT_THAT(stacks_through("longjmp"), ElementsAre(Pair("main;lander;sweep", sweeps(1))));
    EXPECT_THAT(stacks_through("tail"), ElementsAre(Pair("main;work;sweep", sweeps(1))));
}

TEST_P(Paths, PutAHandlerBeneathWhatItInterrupted) {
    for (const char* way : {"signal", "sigaltstack"})
        EXPECT_THAT(stacks_through(way),
                    UnorderedElementsAre(Pair("main;signalled;faulter;[signal];handler;work;sweep", sweeps(1)),
                                         Pair(AllOf(::testing::StartsWith("main;signalled;"), HasSubstr("kill"),
                                                    EndsWith(";[signal];handler;work;sweep")),
                                              sweeps(1)),
                                         Pair("main;signalled;sweep", sweeps(1))));
}

TEST_P(Paths, GiveEachCoroutineAndThreadItsOwn) {
    EXPECT_THAT(
        stacks_through("coroutines"),
        ElementsAre(Pair("first_coroutine;yield;sweep", sweeps(1)), Pair("main;schedule;resume;sweep", sweeps(4)),
                    Pair("second_coroutine;work;sweep", sweeps(1)), Pair("second_coroutine;yield;sweep", sweeps(1))));
    EXPECT_THAT(stacks_through("thread"),
                ElementsAre(Pair(AllOf(Not(HasSubstr("main")), EndsWith(";in_thread;work;sweep")), sweeps(1))));
}

TEST_P(Paths, FoldRecursionAMillionDeepAndCountItOnce) {
    EXPECT_THAT(stacks_through("recursion 1000000"), ElementsAre(Pair("main;even;odd;even;work;sweep", sweeps(1))));
    const SavedRun run = load_run(path("run.json"));
    std::map<std::string, double> beneath = stacks_of(run);
    std::erase_if(beneath, [](const auto& stack) { return !stack.first.starts_with("main;even"); });
    EXPECT_EQ(inclusive_counts(run, "l1d.load_misses").at("even"), sum_of(beneath));
    EXPECT_LT(beneath.size(), 10U);
}

INSTANTIATE_TEST_SUITE_P(Compilers, Paths,
                         ::testing::Values("g++", "g++ -fno-omit-frame-pointer -static", "clang++-19"));

class ManyPaths : public ShellTest {};

TEST_F(ManyPaths, AreSampledInBoundedMemoryAndLoseNoCount) {
    REQUIRE_SIMULATOR();
    const SavedRun run = run_of("g++ -std=c++20 -O2 -g -pthread -o paths " + program_source("paths.cpp") + " && " +
                                record_l1_misses + "./paths many");
    EXPECT_EQ(sum_of(stacks_of(run)), reading_value(run, "l1d.load_misses"));
    EXPECT_THAT(run.caveats, Contains(HasSubstr("too many call paths")));
    const std::map<std::string, double> inclusive = inclusive_counts(run, "l1d.load_misses");
    for (const char* half : {"early", "late"}) EXPECT_NEAR(inclusive.at(half), 1 << 19, 5000) << half;
    EXPECT_NEAR(inclusive.at("work") / inclusive.at("afterwards"), 1.0 / 3, 0.01);
    EXPECT_LT(run.paths.rows.size(), 300'000U);
    rusage usage{};
    ::getrusage(RUSAGE_CHILDREN, &usage);
    EXPECT_TRUE(is_sanitized || usage.ru_maxrss < 200'000) << usage.ru_maxrss << " KiB";
}

class OwnCode : public ShellTest {
protected:
    void SetUp() override {
        REQUIRE_SIMULATOR();
        ASSERT_EQ(shell("g++ -std=c++20 -O2 -g -o callers " + program_source("callers.cpp")).status, 0);
    }
};

TEST_F(OwnCode, IsChargedWithWhatItsLibrariesCount) {
    const SavedRun run = run_of(record_l1_misses + "./callers");
    const std::vector<Site> sites = own_sites(run, "l1d.load_misses");
    EXPECT_EQ(sites.at(0).line, marked_line("callers.cpp", "line: sort"));
    EXPECT_THAT(sites.at(0).library, Contains(::testing::Key(HasSubstr("memcmp"))));
    EXPECT_THAT(run.sites.at(0).function, HasSubstr("memcmp"));
    double sum = 0;
    for (const Site& site : sites) sum += site.counts.at("l1d.load_misses");
    EXPECT_EQ(sum, reading_value(run, "l1d.load_misses"));

    const std::string table = report_table(run, false, 4);
    const std::string first_rows = table.substr(0, table.find("Functions"));
    EXPECT_THAT(first_rows, HasSubstr("callers.cpp:" + std::to_string(marked_line("callers.cpp", "line: lookup"))));
    EXPECT_THAT(first_rows, AllOf(HasSubstr("| std::sort(keys.begin(), keys.end());"), Not(HasSubstr("look_up_one"))));
}

TEST_F(OwnCode, HasInclusiveMissesWithinTwoPercentOfCallgrinds) {
    REQUIRE_PROGRAM("callgrind_annotate");
    // Callgrind keeps a function that ends in a jump to another.
    const ShellResult compared =
        shell("g++ -std=c++20 -O2 -fno-optimize-sibling-calls -o callers " + program_source("callers.cpp") + " && " +
              quoted_word(source_path("benchmarks/analysis/inclusive")) + " ./callers");
    EXPECT_THAT(compared.out, AllOf(HasSubstr("sort_all"), HasSubstr("look_up_all"), HasSubstr("10 of 10 within 2%")))
        << compared.err;
}

TEST_F(OwnCode, HasTheSameTotalsInCallgrindsToolAndInPprof) {
    REQUIRE_PROGRAM("callgrind_annotate");
    REQUIRE_PROGRAM("go");
    const SavedRun run = run_of("countersign record" + small_caches + "-o run.json ./callers");
    const auto total = static_cast<long>(reading_value(run, "l1d.load_misses"));
    long sort = 0;
    for (const auto& [function, count] : inclusive_counts(run, "l1d.load_misses"))
        if (function.starts_with("sort_all(")) sort = static_cast<long>(count);
    const ShellResult shown = shell(R"(set -e
countersign report run.json -o callgrind.out
callgrind_annotate --inclusive=yes --auto=no --show=L1dLoadMisses --sort=L1dLoadMisses callgrind.out | tr -d , |
    awk '/PROGRAM TOTALS|:sort_all\(/ { print $1 }'
countersign report run.json -o run.pb.gz
HOME=$PWD go tool pprof -top -sample_index=l1d.load_misses run.pb.gz |
    awk '/^Showing/ { print $(NF - 1) } $6 ~ /^sort_all\(/ { print $4 }')");
    const std::string expected = std::to_string(total) + '\n' + std::to_string(sort) + '\n';
    EXPECT_EQ(shown.out, expected + expected);
    EXPECT_EQ(shown.err, "");
    EXPECT_GT(sort, total / 4);
}

}  // namespace
}  // namespace countersign::testing
