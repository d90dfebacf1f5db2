#include "run/formula/formula.hpp"
#include "fixture.hpp"

#include <rapidcheck.h>

#include <cmath>

namespace countersign::testing {
namespace {

using Failure = Formula::Result::Failure;

/// With a = 2, b = 3 and zero = 0.
Formula::Result evaluated(const Formula& formula) {
    const std::map<std::string, double> values{{"a", 2}, {"b", 3}, {"zero", 0}};
    return formula.evaluate([&](std::size_t name) -> std::optional<double> {
        const auto found = values.find(formula.names()[name]);
        return found != values.end() ? std::optional{found->second} : std::nullopt;
    });
}

std::string formula_refusal(const std::string& text) {
    return refusal_of([&] { (void)Formula{text}; });
}

TEST(Formula, GivesWhatPythonGives) {
    const std::vector<std::pair<const char*, double>> cases{
        {"1 + a * b", 7},
        {"(1 + a) * b", 9},
        {"12 / a / b", 2},
        {"10 - a - b", 5},
        {"-a ** 2", -4},
        {"a ** b ** a", 512},
        {"a ^ -1", 0.5},
        {"-7 % b", 2},
        {"7 % -b", -2},
        {"0.25 % 1e20", 0.25},
        {"1.E-06 * 1e6", 1},
        {".5 + 0x1e+1", 31.5},
        {"min(b, a, 5) + MAX(a, b)", 5},
        {"a < b", 1},
        {"a > = b", 0},
        {"a == 2 and b != 2", 1},
        {"zero or b", 3},
        {"not a > b", 1},
        {"( a > 1 ) & ( b > 5 ) | zero", 0},
        {"1 + a if zero else b * 2", 6},
        {"1 if zero else 2 if zero else 3", 3},
        {"d_ratio(b, a)", 1.5},
        {"abs(-a) + sqrt(16) + floor(1.5) + ceil(1.5) + log(exp(zero))", 9},
        {"\t`a`\r\n+b", 5}};
    for (const auto& [text, value] : cases) EXPECT_EQ(evaluated(Formula{text}).value, value) << text;
}

TEST(Formula, SaysWhyItHasNoValue) {
    const Formula by_zero{"a / (b - 3) + 1"};
    EXPECT_EQ(evaluated(by_zero).failure, Failure::division_by_zero);
    EXPECT_EQ(evaluated(by_zero).divisor, "(b - 3)");
    EXPECT_EQ(evaluated(Formula{"a + absent"}).failure, Failure::missing_name);
    EXPECT_EQ(evaluated(Formula{"a + absent"}).name, 1U);
    EXPECT_EQ(evaluated(Formula{"sqrt(-a)"}).failure, Failure::not_a_number);
    EXPECT_EQ(evaluated(Formula{"1e308 * 10"}).failure, Failure::not_a_number);
    EXPECT_EQ(evaluated(Formula{"#NA"}).failure, Failure::not_applicable);
}

TEST(Formula, LeavesABranchThatIsNotTakenAlone) {
    EXPECT_EQ(evaluated(Formula{"a / zero if zero else b"}).value, 3);
    EXPECT_EQ(evaluated(Formula{"zero and absent"}).value, 0);
    const auto only_smt = [](std::size_t name) { return name == 1 ? std::optional{1.0} : std::nullopt; };
    EXPECT_THAT(Formula{"a if smt else b"}.needed(only_smt), ElementsAre(true, true, false));
}

TEST(Formula, ReadsEventNamesWhole) {
    EXPECT_THAT(Formula{"L2.MISS:cmask=2:u/`cpu_core/x/`+a[0]-iffy"}.names(),
                ElementsAre("L2.MISS:cmask=2:u", "cpu_core/x/", "a[0]", "iffy"));
    const auto is_event = [](std::string_view name) { return name == "cache-misses"; };
    EXPECT_THAT(Formula("cache-misses-a-b", is_event).names(), ElementsAre("cache-misses", "a", "b"));
}

TEST(Formula, NamesTheColumnOfAMistake) {
    EXPECT_THAT(formula_refusal("a + * b"), HasSubstr("has '*' at column 5; expected a number"));
    EXPECT_THAT(formula_refusal("a × b"), HasSubstr("has '×' at column 3; expected an operator"));
    EXPECT_THAT(formula_refusal("(a + b"), HasSubstr("ends too early, at column 7; expected ')'"));
    EXPECT_THAT(formula_refusal("a if b"), HasSubstr("expected 'else'"));
    EXPECT_THAT(formula_refusal("1 < a < 3"), HasSubstr("join them with 'and'"));
    EXPECT_THAT(formula_refusal("sine(a)"), HasSubstr("no function"));
    for (const char* text : {"", "0,5", "1e999", "0xinf", "min(a)", "`a", "2a"})
        EXPECT_THAT(formula_refusal(text), HasSubstr("at column")) << text;
}

TEST(Formula, RefusesNestingPastTheLimitButNotLength) {
    EXPECT_EQ(evaluated(Formula{repeated("(", 100) + "a" + repeated(")", 100)}).value, 2);
    for (const char* opening : {"(", "-", "not ", "abs(", "a ** ", "a if b else "})
        EXPECT_THAT(formula_refusal(repeated(opening, 50'000) + "a"), HasSubstr("nested more than 100 deep"))
            << opening;
    EXPECT_EQ(evaluated(Formula{repeated("a+", 100'000) + "b"}).value, 200'003);
    EXPECT_THAT(formula_refusal(repeated("a+", 600'000) + "b"), HasSubstr("longer than"));
}

/// A random formula with only the brackets that precedence demands, and its value worked out alongside.
struct Worked {
    std::string text;
    int precedence;
    std::optional<double> value;

    [[nodiscard]] std::string at_least(int needed) const { return precedence < needed ? '(' + text + ')' : text; }
};

Worked worked_formula(int depth) {
    const auto pick = [](int count) { return *rc::gen::resize(100, rc::gen::inRange(0, count)); };
    const int kind = depth == 0 ? 0 : pick(9);
    if (kind == 0) {
        const int number = pick(6);
        return {number == 2 ? "a" : number == 3 ? "b" : std::to_string(number), 5, number};
    }
    const Worked left = worked_formula(depth - 1);
    const Worked right = worked_formula(depth - 1);
    if (kind == 8) {
        const Worked test = worked_formula(depth - 1);
        return {left.at_least(1) + " if " + test.at_least(1) + " else " + right.text, 0,
                !test.value ? std::nullopt : (*test.value != 0 ? left : right).value};
    }
    if (kind == 7) return {'-' + left.at_least(4), 4, left.value ? std::optional{-*left.value} : std::nullopt};
    const double x = left.value.value_or(0);
    const double y = right.value.value_or(0);
    const auto result = [&](double value) {
        return left.value && right.value && std::isfinite(value) ? std::optional{value} : std::nullopt;
    };
    if (kind == 6) return {"max(" + left.text + ", " + right.text + ')', 5, result(std::max(x, y))};
    if (kind == 5) return {left.at_least(2) + "<" + right.at_least(2), 1, result(x < y ? 1 : 0)};
    const int precedence = kind <= 2 ? 2 : 3;
    return {left.at_least(precedence) + " +-*/"[kind] + right.at_least(precedence + 1), precedence,
            result(std::array{0.0, x + y, x - y, x * y, x / y}.at(static_cast<std::size_t>(kind)))};
}

TEST(Formula, EqualsItsTreeOnRandomFormulas) {
    EXPECT_TRUE(rc::check([] {
        const Worked worked = worked_formula(4);
        RC_LOG() << worked.text;
        RC_ASSERT(evaluated(Formula{worked.text}).value.value_or(1e99) == worked.value.value_or(1e99));
    }));
}

TEST(Formula, ReadsAnyQuotedNameBack) {
    EXPECT_TRUE(rc::check([] {
        const auto name =
            *rc::gen::nonEmpty(rc::gen::container<std::string>(rc::gen::elementOf(std::string{"if1.:=[]- /"})));
        RC_ASSERT(Formula{"1+" + Formula::quoted(name) + "*2"}.names() == std::vector{name});
    }));
}

}  // namespace
}  // namespace countersign::testing
