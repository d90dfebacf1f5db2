#include "fixtures.hpp"

#include <countersign/advice.hpp>

#include <regex>
#include <set>

namespace countersign::testing {
namespace {

class Advising : public ShellTest {
protected:
    void SetUp() override { REQUIRE_SIMULATOR(); }

    [[nodiscard]] SavedRun recorded(const std::string& command) const {
        return run_of("countersign record" + small_caches + "-o run.json -- " + command + " >/dev/null");
    }

    void build() const {
        ASSERT_EQ(shell("g++ -std=c++20 -O2 -g -o slow " + program_source("slow_layouts.cpp")).status, 0);
    }

    void expect_first(const std::string& scene, Edit edit, const std::string& text) const {
        SCOPED_TRACE(scene);
        const std::vector<Advice> pieces = advise(recorded("./slow " + scene));
        ASSERT_FALSE(pieces.empty());
        EXPECT_EQ(name_of(pieces.front().edit), name_of(edit));
        EXPECT_THAT(pieces.front().text, HasSubstr(text));
        EXPECT_THAT(pieces.front().file, EndsWith("slow_layouts.cpp"));
    }

    /// Of the first column of a table of the report.
    static double sum_of_shares(const std::string& report, const std::string& title) {
        const std::size_t start = report.find('\n' + title);
        const std::string table = report.substr(start, report.find("\n\n", start) - start);
        const std::regex share{"\n +([0-9.]+)%"};
        double sum = 0;
        for (std::sregex_iterator row{table.begin(), table.end(), share}; row != std::sregex_iterator{}; ++row)
            sum += std::stod((*row)[1]);
        return sum;
    }
};

TEST_F(Advising, NamesTheEditForEachFault) {
    build();
    expect_first("holes", Edit::close_holes, "21 of `loose`'s 40 bytes are padding");
    expect_first("structs", Edit::field_arrays, "the 8 MiB of `body`");
    expect_first("list", Edit::flat_container, "use a std::vector of 256 KiB");
    expect_first("tree", Edit::flat_container, "open addressing");
    expect_first("passes", Edit::tile_passes, "passes over 8 MiB");
    EXPECT_THAT(advise(recorded("./slow computing")), IsEmpty());
}

TEST_F(Advising, SplitsATypeOnceForAllOfItsObjectsAndLoops) {
    build();
    const std::vector<Advice> pieces = advise(recorded("./slow split"));
    ASSERT_EQ(pieces.size(), 1U);
    EXPECT_EQ(
        pieces[0].text,
        "`x` and `mass` are 16 of `particle`'s 128 bytes, with most of the accesses: split them off into an array "
        "of their own, and the 2 MiB become 256 KiB, which fits L2");
    EXPECT_EQ(pieces[0].line, marked_line("slow_layouts.cpp", "// weighs"));
    EXPECT_EQ(pieces[0].objects.size(), 2U);
}

TEST_F(Advising, CountsNoCycleTwiceAndItsTablesAddUp) {
    build();
    const SavedRun run = recorded("./slow split holes structs list tree passes");
    double saved = 0;
    std::set<std::string> texts;
    for (const Advice& piece : advise(run)) {
        saved += piece.saved_share;
        EXPECT_TRUE(texts.insert(piece.text).second) << piece.text;
    }
    EXPECT_GE(texts.size(), 3U);
    EXPECT_LE(saved, metric_value(run, exposed_cycles) / metric_value(run, model_cycles));
    for (const char* title : {"Sites, by", "Data"})
        EXPECT_NEAR(sum_of_shares(report_table(run, false, 3), title), 100, 0.3);
}

TEST_F(Advising, ExpectsWhatTheEditThenSavesInTheModel) {
    ASSERT_EQ(shell("for name in particles particles_split; do gcc -O2 -g -o $name " +
                    quoted_word(source_path("examples/particles")) + "/$name.c; done")
                  .status,
              0);
    const SavedRun before = recorded("./particles 10");
    const SavedRun after = recorded("./particles_split 10");
    EXPECT_NEAR(advise(before).at(0).saved_share,
                1 - metric_value(after, model_cycles) / metric_value(before, model_cycles), 0.1);
}

TEST_F(Advising, LeavesLibrariesAlone) {
    write("main.c", R"(#include <stdlib.h>
#include <search.h>
static int order(const void* left, const void* right) { return left < right ? -1 : left > right; }
int main(void) {
    void* root = NULL;
    for (unsigned long key = 1, i = 0; i < 100000; ++i) tsearch((void*)(key = key * 48271 % 2147483647), &root, order);
})");
    ASSERT_EQ(shell("gcc -O2 -g main.c").status, 0);
    const SavedRun run = recorded("./a.out");
    EXPECT_GT(metric_value(run, exposed_cycles), 0.3 * metric_value(run, model_cycles));
    for (const Advice& piece : advise(run)) EXPECT_EQ(name_of(piece.edit), name_of(Edit::huge_pages)) << piece.text;
}

}  // namespace
}  // namespace countersign::testing
