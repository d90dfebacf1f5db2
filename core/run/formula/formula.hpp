#pragma once

#include <countersign/error.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace countersign {

/// Arithmetic over named values, with Python's precedence. docs/events-and-metrics.md gives the language.
class COUNTERSIGN_API Formula {
public:
    static constexpr std::size_t deepest_nesting = 100;
    static constexpr std::size_t most_characters = 1U << 20U;

    /// The value of the name with this index in `names()`; nothing if it has none.
    using Lookup = std::function<std::optional<double>(std::size_t)>;

    using NameTest = std::function<bool(std::string_view)>;

    struct Result {
        enum class Failure : std::uint8_t { none, missing_name, division_by_zero, not_a_number, not_applicable };
        std::optional<double> value;
        Failure failure = Failure::none;
        /// For `missing_name`, its index; for `division_by_zero`, the divisor as written.
        std::size_t name = 0;
        std::string_view divisor;
        /// What was divided, if the formula's last step is a division.
        std::optional<double> dividend;
    };

    /// Throws Error, naming the column, if `text` is no formula or passes a limit. Words joined by hyphens, as in
    /// perf's "cache-misses", are a difference unless `is_name` accepts them.
    explicit Formula(std::string text, const NameTest& is_name = {});

    [[nodiscard]] const std::string& text() const { return text_; }
    /// Each name once, in order of appearance and without quotes.
    [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
    /// Looks up only the names in branches that are taken.
    [[nodiscard]] Result evaluate(const Lookup& lookup) const;
    /// Which names can still matter, once those that `known` gives a value have decided what conditions they can.
    [[nodiscard]] std::vector<bool> needed(const Lookup& known) const;
    /// The text with each name replaced by what `spell` gives for its index.
    [[nodiscard]] std::string rewritten(const std::function<std::string(std::size_t)>& spell) const;
    /// `name` as a formula must spell it: in backquotes if it would not read as one name without.
    [[nodiscard]] static std::string quoted(std::string_view name);

private:
    friend class FormulaParser;
    friend class FormulaEvaluator;

    enum class Operation : std::uint8_t {
        // What a node is.
        number,
        name,
        not_applicable,
        chain,
        choice,
        negate,
        logical_not,
        abs,
        sqrt,
        floor,
        ceil,
        exp,
        log,
        // How a node joins the value of those before it in a chain.
        add,
        subtract,
        multiply,
        divide,
        remainder,
        power,
        min,
        max,
        ratio,
        less,
        at_most,
        greater,
        at_least,
        equal,
        unequal,
        both,
        either
    };

    struct Node {
        Operation operation = Operation::number;
        Operation joiner = Operation::add;
        double number = 0;
        std::size_t name = 0;
        /// A long sum is one flat chain, so that depth follows nesting and not length. A choice has value, condition
        /// and alternative.
        std::vector<Node> operands;
        std::size_t begin = 0;
        std::size_t end = 0;
    };

    struct Mention {
        std::size_t name;
        std::size_t begin;
        std::size_t end;
    };

    std::string text_;
    std::vector<std::string> names_;
    std::vector<Mention> mentions_;
    Node root_;
};

}  // namespace countersign
