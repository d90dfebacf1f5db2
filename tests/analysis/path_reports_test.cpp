#include "fixtures.hpp"

#include <countersign/diff.hpp>
#include <countersign/merge.hpp>
#include "run/function_names.hpp"
#include "run/paths/path_builder.hpp"

namespace countersign::testing {
namespace {

/// From folded stacks. A function whose name begins with "lib" is a library's.
SavedRun run_of_stacks(const std::map<std::string, double>& stacks) {
    PathBuilder builder;
    SavedRun run = made_run({made_reading("l1d.load_misses", 0)});
    for (const auto& [stack, count] : stacks) {
        std::optional<std::uint32_t> path;
        for (const std::string& function : split(stack, ';'))
            path = builder.add_path(
                path,
                builder.add_frame(
                    {.function = function, .file = "app.c", .line = 1, .is_library = function.starts_with("lib")}));
        builder.counts_of("l1d.load_misses").rows.push_back(builder.add_row({path.value()}));
        builder.counts_of("l1d.load_misses").values.push_back(count);
    }
    run.paths = builder.finish();
    run.sites = {{.counts = {{"l1d.load_misses", 0}}}};
    keep_part(run, {.function = "main"});
    run.settings.clear();
    return run;
}

TEST(PathReports, CountARecursiveFunctionOnce) {
    const SavedRun run = run_of_stacks({{"main;a", 1}, {"main;a;b;a", 10}, {"main;b;lib", 100}});
    EXPECT_THAT(inclusive_counts(run, "l1d.load_misses"),
                ElementsAre(Pair("a", 11), Pair("b", 110), Pair("lib", 100), Pair("main", 111)));
    EXPECT_EQ(report_folded(run), "main;a 1\nmain;a;b;a 10\nmain;b;lib 100\n");
    EXPECT_THAT(report_csv(run), AllOf(HasSubstr("inclusive,b,,,,,110"), HasSubstr("own site,b,app.c,1,,lib,100")));
}

TEST(PathReports, KeepNamesFromBreakingAFoldedLine) {
    SavedRun run = run_of_stacks({{"main;f", 1}});
    run.paths.frames.back().function = "<[u8; 4]>::f\n";
    EXPECT_THAT(split(report_folded(run), '\n'), ElementsAre(::testing::StartsWith("main;<[u8, 4]>::f")));
}

TEST(PathReports, OfARunWithoutPathsHaveAStackForEachFunction) {
    SavedRun run = run_of_stacks({{"main;a", 1}, {"main;b;a", 10}});
    run.paths = {};
    EXPECT_EQ(report_folded(run), "a 11\n");
    EXPECT_THAT([&] { keep_part(run, {.function = "a"}); }, ThrowsMessage<Error>(HasSubstr("no call paths")));
}

TEST(PathReports, RefuseASavedPathThatLeadsNowhere) {
    SavedRun run = run_of_stacks({{"main;a", 1}});
    EXPECT_EQ(report_folded(run_from_json(to_json(run), "text")), "main;a 1\n");
    run.paths.tree.front().caller = 1;
    EXPECT_THAT([&] { return run_from_json(to_json(run), "text"); },
                ThrowsMessage<Error>(HasSubstr("/paths should be")));
}

TEST(PathReports, DiffNamesThePathThatMovedThoughSignaturesChanged) {
    const Diff moved =
        diff(run_of_stacks({{"main;void load<int>(int);find(long);lib", 1000}, {"main;save;find(long);lib", 1000}}),
             run_of_stacks(
                 {{"main;void load<long>(long);find(int, int);lib", 1000}, {"main;save;find(int, int);lib", 3000}}));
    ASSERT_EQ(moved.paths.size(), 1U);
    EXPECT_THAT(moved.paths[0].path, ElementsAre("main", "save", "find(int, int)"));
    EXPECT_EQ(moved.paths[0].old_value, 1000);
    EXPECT_THAT(diff_table(moved, false), HasSubstr("+200.00%  main → save → find(int, int)"));
}

TEST(PathReports, AddUpOverRanks) {
    Merger merger;
    merger.add(run_of_stacks({{"main;a", 1}, {"main;b", 10}}), "first");
    merger.add(run_of_stacks({{"main;b", 100}, {"main;c", 1000}}), "second");
    EXPECT_EQ(report_folded(merger.finish()), "main;a 1\nmain;b 110\nmain;c 1000\n");
}

TEST(FunctionNames, AreBareWithoutTypesTagsAndParameters) {
    for (const auto& [function, bare] : {std::pair{"void ns::f<std::pair<int, int> >(int (*)(long)) const", "ns::f"},
                                         {"ns::Grid<float>::at[abi:cxx11](int)", "ns::Grid::at"},
                                         {"(anonymous namespace)::walk", "::walk"},
                                         {"Grid::operator<(Grid const&)", "Grid::operator<"},
                                         {"Grid::operator()", "Grid::operator()"},
                                         {"long apply_operator<int>(int)", "apply_operator"},
                                         {"operators<int>::apply(int)", "operators::apply"},
                                         {"<walk::Table<u32> as walk::Hop>::hop", "walk::Table as walk::Hop::hop"},
                                         {"[libc.so.6]", "[libc.so.6]"}})
        EXPECT_EQ(bare_name(function), bare);
}

}  // namespace
}  // namespace countersign::testing
