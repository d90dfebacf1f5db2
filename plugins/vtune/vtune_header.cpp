#include "vtune_header.hpp"

#include "support/text.hpp"

#include <algorithm>
#include <cctype>

namespace countersign::vtune {
namespace {

/// A title's words in lower case, however they are joined.
std::string title_words(std::string_view title) {
    std::string words = lower_case(title);
    std::ranges::replace(words, '_', ' ');
    return joined(split(words, ' '), " ");
}

/// The event behind a column of the hotspots report or the GUI; empty for any other title.
std::string event_behind(const std::string& words) {
    if (words == "instructions retired") return "INST_RETIRED.ANY";
    return words == "clockticks" ? "CPU_CLK_UNHALTED.THREAD" : "";
}

/// Reads "Hardware Event Count:NAME:Self (M)", of which all but the name may be missing, and
/// "Clockticks:Performance-core (P-core):Self".
std::optional<EventColumn> event_column(std::string_view title, std::size_t index) {
    EventColumn column{.index = index};
    for (const auto& [suffix, scale] : {std::pair{"(k)", 1e3}, {"(m)", 1e6}, {"(g)", 1e9}})
        if (lower_case(title).ends_with(suffix)) {
            column.scale = scale;
            title = trimmed(title.substr(0, title.size() - 3));
        }
    std::string pmu;
    std::vector<std::string> parts;
    for (std::string& part : split(title, ':')) {
        // Inclusive counts overlap, so they cannot be added up.
        if (is_one_of(part, {"total", "total(%)", "self(%)"})) return std::nullopt;
        if (std::string type = pmu_of_core_type(part); !type.empty())
            pmu = std::move(type);
        else if (lower_case(part) != "self")
            parts.push_back(std::move(part));
    }
    if (parts.empty()) return std::nullopt;
    const std::string first = title_words(parts.front());
    if (first == "hardware event count") {
        column.event = joined(std::span{parts}.subspan(1), ":");
        column.is_telling = true;
    } else if (is_native_name(parts.front())) {
        column.event = joined(parts, ":");
    } else {
        column.event = event_behind(first);
        if (parts.size() > 1 || (column.event.empty() && !is_one_of(first, {"count", "value"}))) return std::nullopt;
    }
    std::ranges::replace(column.event, ' ', '_');
    if (!column.event.empty()) column.event = on_core_type(pmu, column.event);
    return column;
}

/// Titles that say nothing about the layout, but that only VTune writes.
bool is_hotspots_title(const std::string& words) {
    const std::string first = words.substr(0, words.find(':'));
    return is_one_of(first, {"cpu time", "cpi rate", "process", "thread", "function stack", "source line"}) ||
           words.ends_with("call stack");
}

bool fill_columns(Header& header) {
    std::optional<std::size_t> function;
    std::optional<std::size_t> first_other;
    std::optional<std::size_t> event_names;
    std::vector<EventColumn> unnamed;
    std::size_t hotspots_titles = 0;
    for (std::size_t i = 0; i < header.cells.size(); ++i) {
        const std::string title = title_words(header.cells[i]);
        if (is_number(title) && title.size() > 1) return false;
        if (is_hotspots_title(title) || !event_behind(title.substr(0, title.find(':'))).empty()) ++hotspots_titles;
        if (const auto column = event_column(header.cells[i], i))
            (column->event.empty() ? unnamed : header.columns).push_back(*column);
        else if (title == "hardware event type" || title == "event")
            event_names = i;
        else if (title == "module")
            header.module = i;
        else if (title == "core type")
            header.core_type = i;
        else if (title == "function" || title == "source function" || title == "function / call stack")
            function = i;
        else if (!first_other && !title.empty() && header.columns.empty() && !title.starts_with("cpu time"))
            first_other = i;
    }
    if (event_names && !unnamed.empty()) {
        header.columns = {unnamed.front()};
        header.label = *event_names;
        return true;
    }
    header.label = function.value_or(first_other.value_or(header.module.value_or(header.cells.size())));
    // A line of perf's also holds a native name, and one of a summary "Clockticks", so a header needs more than that.
    return !header.columns.empty() && header.cells.size() > 1 &&
           (function || header.module || header.core_type || hotspots_titles > 1 ||
            std::ranges::any_of(header.columns, &EventColumn::is_telling));
}

/// Where the runs of dashes under a text report's titles start; empty if `line` is something else.
std::vector<std::size_t> ruled_columns(std::string_view line) {
    std::vector<std::size_t> starts;
    if (line.find_first_not_of("- ") != std::string_view::npos) return starts;
    for (std::size_t i = line.find('-'); i != std::string_view::npos; i = line.find('-', line.find(' ', i)))
        starts.push_back(i);
    return starts;
}

}  // namespace

Cells Header::split_row(std::string_view text) const {
    if (separator != 0) return cells_of(text, separator);
    Cells row;
    for (std::size_t i = 0; i < starts.size() && starts[i] < text.size(); ++i)
        row.emplace_back(
            trimmed(text.substr(starts[i], (i + 1 < starts.size() ? starts[i + 1] : text.size()) - starts[i])));
    return row;
}

std::optional<Header> header_at(const SavedText& file, std::size_t line) {
    if (file.lines[line].empty()) return std::nullopt;
    std::optional<Header> best;
    const auto consider = [&](Header header) {
        header.cells = header.split_row(file.lines[line]);
        if (fill_columns(header) && (!best || header.cells.size() > best->cells.size())) best = std::move(header);
    };
    for (const char separator : cell_separators)
        if (file.lines[line].find(separator) != std::string_view::npos)
            consider({.line = line, .separator = separator});
    std::size_t rule = line + 1;
    while (rule < file.lines.size() && file.lines[rule].empty()) ++rule;
    if (!best && rule < file.lines.size()) consider({.line = rule, .starts = ruled_columns(file.lines[rule])});
    return best;
}

bool is_native_name(std::string_view text) {
    const std::string_view name = text.substr(0, text.find(':'));
    const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) || letter == '_' || letter == '.'; };
    return name.find('.') != std::string_view::npos && name.find('_') < name.find('.') &&
           std::ranges::all_of(name, is_letter);
}

std::string pmu_of_core_type(std::string_view text) {
    if (const std::size_t open = text.rfind('('); open != std::string_view::npos && text.ends_with(')'))
        text = text.substr(open + 1, text.size() - open - 2);
    std::string letters = lower_case(text);
    std::erase_if(letters, [](char letter) { return letter == ' ' || letter == '-' || letter == '_'; });
    if (letters == "pcore") return "cpu_core";
    if (letters == "ecore") return "cpu_atom";
    return letters == "lpecore" ? "cpu_lowpower" : "";
}

std::string on_core_type(const std::string& pmu, const std::string& event) {
    return pmu.empty() ? event : pmu + '/' + event + '/';
}

}  // namespace countersign::vtune
