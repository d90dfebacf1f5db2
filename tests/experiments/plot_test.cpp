#include "support/text.hpp"

#include <countersign/plot.hpp>

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <bit>

namespace countersign {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(Plot, PutsPointsAndMarksWhereTheScalesSay) {
    const Plot plot{.x = {.logarithmic = true, .bytes = true},
                    .series = {{"", {{.x = 1024, .y = 0}, {.x = 4096, .y = 10}}}},
                    .marks = {{2048, "edge"}, {1 << 20, "outside"}}};
    const std::string svg = draw_svg({plot});
    EXPECT_THAT(svg, HasSubstr("points=\"80.0,320.0 770.0,40.0 \""));
    EXPECT_THAT(svg, HasSubstr("x1=\"425.0\" y1=\"40.0\" x2=\"425.0\" y2=\"320.0\" stroke=\"#555\""));
    EXPECT_THAT(svg, HasSubstr(">4K<"));
    EXPECT_THAT(svg, Not(HasSubstr("outside")));

    const std::vector<std::string> lines = split(draw_text(plot, 55), '\n');
    EXPECT_EQ(lines[0], "edge");
    EXPECT_EQ(lines[1], "10 |                    :                  .*");
    EXPECT_THAT(lines[17], ::testing::StartsWith("0 |*."));
}

TEST(Plot, LabelsAFewSweptValuesThemselves) {
    const Plot plot{.x = {.logarithmic = true}, .series = {{"", {{.x = 24}, {.x = 48}, {.x = 96}}}}};
    for (const char* label : {">24<", ">48<", ">96<"}) EXPECT_THAT(draw_svg({plot}), HasSubstr(label));
}

TEST(Plot, KeepsUsersTextAsText) {
    const std::string text = "<b>&\"\x1b[2J\xff";
    const Plot plot{.title = text,
                    .x = {.title = text, .categories = {text}},
                    .series = {{text, {{.y = 1}}}},
                    .marks = {{0, text}}};
    for (const char* raw : {"<b>", "\x1b", "\xff"}) EXPECT_THAT(draw_svg({plot}), Not(HasSubstr(raw)));
    EXPECT_THAT(draw_svg({plot}), HasSubstr("&#60;b&#62;&#38;&#34;"));
    EXPECT_THAT(draw_text(plot), Not(HasSubstr("\x1b")));
}

TEST(Plot, DrawsAnyNumbersWithinItsFrame) {
    EXPECT_TRUE(rc::check([](const std::vector<std::pair<std::uint64_t, double>>& values, bool log_x, bool log_y) {
        Plot plot{.x = {.logarithmic = log_x}, .y = {.logarithmic = log_y}, .series = {{}}};
        for (const auto& [bits, y] : values)
            plot.series[0].points.push_back({.x = std::bit_cast<double>(bits), .y = y});
        RC_ASSERT(draw_svg({plot}).find("nan") == std::string::npos);
        RC_ASSERT(draw_text(plot).size() < 3000U);
    }));
}

}  // namespace
}  // namespace countersign
