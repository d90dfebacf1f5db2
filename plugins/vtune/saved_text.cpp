#include "saved_text.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace countersign::vtune {

std::string SavedText::place(std::size_t line) const { return fmt::format("{}:{}", path, line + 1); }

Error SavedText::error(std::size_t line, std::string_view message) const {
    return Error{fmt::format("{}: {}", place(line), message)};
}

std::string with_plain_spaces(std::string text) {
    constexpr std::string_view no_break_space = "\u00a0";
    std::size_t kept = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const bool is_space = std::string_view{text}.substr(i).starts_with(no_break_space);
        text[kept++] = is_space ? ' ' : text[i];
        if (is_space) ++i;
    }
    text.resize(kept);
    return text;
}

// Not a strict CSV parser, because perf and VTune are not strict writers: a quote only opens a cell at its start.
std::vector<std::string> cells_of(std::string_view line, char separator) {
    std::vector<std::string> cells(1);
    bool in_quotes = false;
    for (std::size_t i = 0; i < line.size(); ++i) {
        const char letter = line[i];
        if (letter == '"' && in_quotes) {
            in_quotes = line.substr(i + 1).starts_with('"');
            if (in_quotes) cells.back() += line[++i];
        } else if (letter == '"' && cells.back().find_last_not_of(' ') == std::string::npos) {
            in_quotes = true;
        } else if (letter == separator && !in_quotes) {
            cells.emplace_back();
        } else {
            cells.back() += letter;
        }
    }
    for (std::string& cell : cells)
        if (const auto bare = trimmed(cell); bare.size() != cell.size()) cell = std::string{bare};
    return cells;
}

std::vector<std::string_view> without_progress(std::vector<std::string_view> lines) {
    const auto is_message = [](std::string_view line) {
        const std::size_t colon = line.substr(0, 32).find(": ");
        return colon != std::string_view::npos && is_one_of(trimmed(line.substr(0, colon)), {"vtune", "amplxe"});
    };
    for (std::string_view& line : lines)
        while (is_message(line)) {
            // A step is padded with blanks and has no line end, so the report may go on behind it.
            const std::size_t padding = line.find("  ", line.find(" % "));
            line.remove_prefix(std::min(line.find_first_not_of(' ', padding), line.size()));
        }
    return lines;
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, lower_case(text)) != names.end();
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool all_digits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

}  // namespace countersign::vtune
