#include "numbers.hpp"

#include "support/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace countersign::vtune {
namespace {

/// The length of the thousands separator that `text` starts with; 0 if there is none.
std::size_t separator_length(std::string_view text, char decimal_mark) {
    for (const std::string_view separator : {decimal_mark == '.' ? "," : ".", " ", "'", "\u202f", "\u2019"})
        if (text.starts_with(separator)) return separator.size();
    return 0;
}

/// The digits of a whole number. Groups before the last may have two digits, as they do in India.
std::optional<std::string> ungrouped(std::string_view text, char decimal_mark) {
    std::string digits;
    for (bool first = true;; first = false) {
        const auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
        digits += text.substr(0, length);
        text.remove_prefix(length);
        if (text.empty()) return (first ? length > 0 : length == 3) ? std::optional{digits} : std::nullopt;
        const std::size_t separator = separator_length(text, decimal_mark);
        if (separator == 0 || length < (first ? 1 : 2) || length > 3 || digits.front() == '0') return std::nullopt;
        text.remove_prefix(separator);
    }
}

std::optional<double> read_with(std::string_view text, char decimal_mark) {
    const std::size_t exponent = std::min(text.find_first_of("eE"), text.size());
    const std::size_t mark = std::min(text.find(decimal_mark), exponent);
    auto plain = ungrouped(text.substr(0, mark), decimal_mark);
    if (!plain || (exponent < text.size() && plain->size() != mark)) return std::nullopt;
    if (mark < text.size()) *plain += (mark < exponent ? "." : "") + std::string{text.substr(mark + (mark < exponent))};
    return countersign::number_in(*plain);
}

}  // namespace

bool is_number(std::string_view text) { return read_with(text, '.') || read_with(text, ','); }

void Numbers::observe(std::string_view text, std::size_t line, Role role) {
    if (text.find_first_of(".,") == std::string_view::npos) return;
    const bool with_point = read_with(text, '.').has_value();
    if (with_point == read_with(text, ',').has_value()) return;
    std::optional<Evidence>& evidence = with_point ? for_point_ : for_comma_;
    if (!evidence || role > evidence->role) evidence = Evidence{std::string{text}, line, role};
    if (for_point_ && for_comma_ && for_point_->role == Role::count && for_comma_->role == Role::count)
        throw contradiction(line);
}

double Numbers::read(std::string_view text, std::size_t line) const {
    const auto with_point = read_with(text, '.');
    const auto with_comma = read_with(text, ',');
    if (!with_point && !with_comma)
        throw file_.error(line, fmt::format("'{}' is not a count; correct it, or save the report again",
                                            printable(fmt::format("{:.60}", text))));
    if (!with_point || !with_comma || with_point == with_comma) return with_point ? *with_point : *with_comma;
    if (for_point_ && for_comma_) throw contradiction(line);
    if (!for_point_ && !for_comma_)
        throw file_.error(line, fmt::format("'{}' is ambiguous: no number in the file shows whether it has a thousands "
                                            "separator or a decimal mark; remove the separators, or save the report "
                                            "with LC_ALL=C",
                                            text));
    return for_point_ ? *with_point : *with_comma;
}

Error Numbers::contradiction(std::size_t line) const {
    return file_.error(
        line,
        fmt::format(
            "'{}' on line {} needs '.' as the decimal mark, but '{}' on line {} needs ','; write all numbers one way",
            for_point_->number, for_point_->line + 1, for_comma_->number, for_comma_->line + 1));
}

}  // namespace countersign::vtune
