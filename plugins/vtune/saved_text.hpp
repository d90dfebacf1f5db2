#pragma once

#include <countersign/error.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace countersign::vtune {

/// A file that another tool saved. Lines are indexed from 0, and numbered from 1 in messages.
struct SavedText {
    std::string path;
    std::vector<std::string_view> lines;

    [[nodiscard]] std::string place(std::size_t line) const;
    [[nodiscard]] Error error(std::size_t line, std::string_view message) const;
};

/// The separators that VTune's `-csv-delimiter`, perf's `-x` and spreadsheets are given in practice.
inline constexpr std::string_view cell_separators = "\t;,|^";

/// One row's cells, unquoted and without padding.
[[nodiscard]] std::vector<std::string> cells_of(std::string_view line, char separator);
/// Replaces the no-break spaces that spreadsheets, web pages and some locales put in.
[[nodiscard]] std::string with_plain_spaces(std::string text);
/// Empties the lines in which VTune reports its progress, which land anywhere in a report saved with `2>&1`.
[[nodiscard]] std::vector<std::string_view> without_progress(std::vector<std::string_view> lines);
/// `names` are in lower case, and `text` in any.
[[nodiscard]] bool is_one_of(std::string_view text, std::initializer_list<std::string_view> names);
[[nodiscard]] bool is_digit(char letter);
[[nodiscard]] bool all_digits(std::string_view text);

}  // namespace countersign::vtune
