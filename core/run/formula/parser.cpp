#include "formula.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>

namespace countersign {
namespace {

bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n'; }
bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool starts_name(char letter) { return letter == '_' || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'); }
bool continues_name(char letter) { return starts_name(letter) || is_digit(letter) || letter == '.'; }

/// The length of the name that `text` begins with, such as "A.B:cmask=2" or "a[0]"; 0 if it begins with none.
std::size_t name_length(std::string_view text) {
    const auto at = [&](std::size_t index) { return index < text.size() ? text[index] : '\0'; };
    if (!starts_name(at(0))) return 0;
    std::size_t length = 0;
    bool in_modifiers = false;
    while (continues_name(at(length)) || (at(length) == ':' && starts_name(at(length + 1))) ||
           (in_modifiers && at(length) == '=' && is_digit(at(length + 1))))
        in_modifiers |= text[length++] == ':';
    if (at(length) != '[') return length;
    std::size_t end = length + 1;
    while (is_digit(at(end))) ++end;
    return at(end) == ']' ? end + 1 : length;
}

bool is_keyword(std::string_view word) {
    return word == "if" || word == "else" || word == "and" || word == "or" || word == "not";
}

}  // namespace

class FormulaParser {
public:
    FormulaParser(Formula& formula, const Formula::NameTest& is_name)
        : formula_{formula}, is_name_{is_name}, text_{formula.text_} {}

    Formula::Node whole() {
        Node root = expression();
        if (skip_blanks() < text_.size()) throw unexpected("an operator");
        return root;
    }

private:
    using Node = Formula::Node;
    using Operation = Formula::Operation;
    using enum Formula::Operation;

    struct Operator {
        std::string_view spelling;
        Operation operation;
    };

    [[nodiscard]] Error fault(const std::string& reason, const std::string& remedy) const {
        constexpr std::size_t shown = 60;
        const std::size_t from = position_ > shown ? position_ - shown / 2 : 0;
        const std::string_view excerpt = text_.substr(from, 2 * shown);
        return Error{fmt::format("formula '{}{}{}' {} at column {}", from > 0 ? "..." : "", printable(excerpt),
                                 from + excerpt.size() < text_.size() ? "..." : "", reason, position_ + 1),
                     remedy};
    }

    [[nodiscard]] Error unexpected(const std::string& wanted) const {
        if (position_ == text_.size()) return fault("ends too early,", "expected " + wanted);
        const std::string_view rest = text_.substr(position_);
        const auto is_plain = [](char letter) { return static_cast<unsigned char>(letter) < 0x80; };
        const auto beyond_ascii = static_cast<std::size_t>(std::ranges::find_if(rest, is_plain) - rest.begin());
        const std::string_view found = rest.substr(0, std::clamp<std::size_t>(name_length(rest) + beyond_ascii, 1, 60));
        return fault(fmt::format("has '{}'", printable(found)), "expected " + wanted);
    }

    std::size_t skip_blanks() {
        while (position_ < text_.size() && is_blank(text_[position_])) ++position_;
        return position_;
    }

    /// Blanks may stand inside a comparison, as Intel's "> =" has them.
    bool take(std::string_view spelling) {
        std::size_t end = skip_blanks();
        if (end == text_.size() || text_[end] != spelling[0]) return false;
        if (starts_name(spelling[0]) && name_length(text_.substr(end)) != spelling.size()) return false;
        for (const char letter : spelling) {
            while (letter == '=' && end < text_.size() && text_[end] == ' ') ++end;
            if (end == text_.size() || text_[end] != letter) return false;
            ++end;
        }
        taken_ = position_ = end;
        return true;
    }

    void expect(std::string_view spelling) {
        if (!take(spelling)) throw unexpected(fmt::format("'{}'", spelling));
    }

    std::optional<Operation> take_any(std::initializer_list<Operator> operators) {
        for (const Operator& each : operators)
            if (take(each.spelling)) return each.operation;
        return std::nullopt;
    }

    static Node wrapped(Operation operation, Node operand) {
        Node node{.operation = operation};
        node.operands.push_back(std::move(operand));
        return node;
    }

    Node nested(Node (FormulaParser::*rule)()) {
        if (++depth_ > Formula::deepest_nesting)
            throw fault(fmt::format("is nested more than {} deep", Formula::deepest_nesting),
                        "move its inner parts into metrics of their own");
        Node node = (this->*rule)();
        --depth_;
        return node;
    }

    Node joined_by(Operation joiner, Node (FormulaParser::*rule)()) {
        const std::size_t begin = skip_blanks();
        Node operand = (this->*rule)();
        operand.joiner = joiner;
        operand.begin = begin;
        operand.end = taken_;
        return operand;
    }

    Node chain_of(Node (FormulaParser::*rule)(), std::initializer_list<Operator> operators) {
        Node first = (this->*rule)();
        std::optional<Operation> joiner = take_any(operators);
        if (!joiner) return first;
        Node node = wrapped(chain, std::move(first));
        for (; joiner; joiner = take_any(operators)) node.operands.push_back(joined_by(*joiner, rule));
        return node;
    }

    Node expression() {
        Node value = disjunction();
        if (!take("if")) return value;
        Node node = wrapped(choice, std::move(value));
        node.operands.push_back(disjunction());
        expect("else");
        node.operands.push_back(nested(&FormulaParser::expression));
        return node;
    }

    Node disjunction() {
        return chain_of(&FormulaParser::conjunction, {{"or", either}, {"||", either}, {"|", either}});
    }
    Node conjunction() { return chain_of(&FormulaParser::denial, {{"and", both}, {"&&", both}, {"&", both}}); }
    Node denial() { return take("not") ? wrapped(logical_not, nested(&FormulaParser::denial)) : comparison(); }

    std::optional<Operation> take_comparison() {
        return take_any(
            {{"<=", at_most}, {">=", at_least}, {"<", less}, {">", greater}, {"==", equal}, {"!=", unequal}});
    }

    Node comparison() {
        Node left = sum();
        const std::optional<Operation> joiner = take_comparison();
        if (!joiner) return left;
        Node node = wrapped(chain, std::move(left));
        node.operands.push_back(joined_by(*joiner, &FormulaParser::sum));
        if (take_comparison()) throw fault("chains two comparisons", "join them with 'and'");
        return node;
    }

    Node sum() { return chain_of(&FormulaParser::product, {{"+", add}, {"-", subtract}}); }
    Node product() { return chain_of(&FormulaParser::factor, {{"*", multiply}, {"/", divide}, {"%", remainder}}); }

    Node factor() {
        if (take("-")) return wrapped(negate, nested(&FormulaParser::factor));
        if (take("+")) return nested(&FormulaParser::factor);
        Node base = atom();
        if (!take("**") && !take("^")) return base;
        Node node = wrapped(chain, std::move(base));
        node.operands.push_back(joined_by(power, &FormulaParser::exponent));
        return node;
    }

    Node exponent() { return nested(&FormulaParser::factor); }
    Node inner() { return nested(&FormulaParser::expression); }

    Node atom() {
        if (take("(")) {
            Node node = inner();
            expect(")");
            return node;
        }
        if (take("#NA")) return {.operation = not_applicable};
        const std::size_t begin = skip_blanks();
        const std::string_view rest = text_.substr(begin);
        if (rest.starts_with('`')) {
            const std::size_t close = rest.find('`', 1);
            if (close == std::string_view::npos || close == 1) throw unexpected("a name and a closing backquote");
            taken_ = position_ += close + 1;
            return mention(rest.substr(1, close - 1), begin);
        }
        if (!rest.empty() && (is_digit(rest[0]) || rest[0] == '.')) return literal(rest);
        const std::string_view word = longest_name(rest);
        if (word.empty() || is_keyword(word)) throw unexpected("a number, a name or '('");
        taken_ = position_ += word.size();
        return take("(") ? call(word) : mention(word, begin);
    }

    [[nodiscard]] std::string_view longest_name(std::string_view rest) const {
        constexpr int most_hyphens = 4;
        std::size_t end = name_length(rest);
        std::string_view longest = rest.substr(0, end);
        for (int hyphens = 0; is_name_ && hyphens < most_hyphens && rest.substr(end).starts_with('-'); ++hyphens) {
            const std::size_t more = name_length(rest.substr(end + 1));
            // Modifiers end a name, so "a:c1-b" is a difference.
            if (more == 0 || rest.substr(0, end).find(':') != std::string_view::npos) break;
            end += 1 + more;
            if (is_name_(rest.substr(0, end))) longest = rest.substr(0, end);
        }
        return longest;
    }

    Node literal(std::string_view rest) {
        const bool hexadecimal = rest.starts_with("0x") || rest.starts_with("0X");
        std::string_view digits = rest.substr(hexadecimal ? 2 : 0);
        const std::optional<double> number =
            hexadecimal ? std::optional<double>{take_number<std::uint64_t>(digits, 16)} : take_number(digits);
        if (!number) throw unexpected("a number that fits 64 bits");
        taken_ = position_ += rest.size() - digits.size();
        return {.number = *number};
    }

    Node mention(std::string_view word, std::size_t begin) {
        const auto [entry, is_new] = indexes_.try_emplace(word, formula_.names_.size());
        if (is_new) formula_.names_.emplace_back(word);
        formula_.mentions_.push_back({entry->second, begin, taken_});
        return {.operation = name, .name = entry->second};
    }

    Node call(std::string_view word) {
        static constexpr std::array<Operator, 9> functions{{{"min", min},
                                                            {"max", max},
                                                            {"d_ratio", ratio},
                                                            {"abs", abs},
                                                            {"sqrt", sqrt},
                                                            {"floor", floor},
                                                            {"ceil", ceil},
                                                            {"exp", exp},
                                                            {"log", log}}};
        const auto* function = std::ranges::find(functions, lower_case(word), &Operator::spelling);
        if (function == functions.end())
            throw fault(fmt::format("calls '{}', which is no function,", word),
                        "there are min, max, abs, sqrt, floor, ceil, exp, log and d_ratio");
        const Operation operation = function->operation;
        const bool joins = operation == min || operation == max || operation == ratio;
        Node node = wrapped(joins ? chain : operation, inner());
        if (joins) {
            expect(",");
            do {
                node.operands.push_back(joined_by(operation, &FormulaParser::inner));
            } while (operation != ratio && take(","));
        }
        expect(")");
        return node;
    }

    Formula& formula_;
    const Formula::NameTest& is_name_;
    std::string_view text_;
    std::size_t position_ = 0;
    /// The end of the last token, before any blanks that were skipped since.
    std::size_t taken_ = 0;
    std::size_t depth_ = 0;
    std::unordered_map<std::string_view, std::size_t> indexes_;
};

Formula::Formula(std::string text, const NameTest& is_name) : text_{std::move(text)} {
    if (text_.size() > most_characters)
        throw Error{fmt::format("a formula is longer than {} characters", most_characters),
                    "move its parts into metrics of their own"};
    root_ = FormulaParser{*this, is_name}.whole();
}

std::string Formula::rewritten(const std::function<std::string(std::size_t)>& spell) const {
    std::string result;
    std::size_t copied = 0;
    for (const Mention& mention : mentions_) {
        result.append(text_, copied, mention.begin - copied).append(spell(mention.name));
        copied = mention.end;
    }
    return result.append(text_, copied);
}

std::string Formula::quoted(std::string_view name) {
    return name_length(name) == name.size() && !is_keyword(name) ? std::string{name} : fmt::format("`{}`", name);
}

}  // namespace countersign
