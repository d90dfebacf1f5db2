#include "perf_row.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <array>

// The output of `perf stat` as it prints it for people.
namespace countersign::vtune {
namespace {

/// Words, of which "<not counted>" and "1 234 567" are one each.
Fields words_of(std::string_view text) {
    Fields words;
    while (!text.empty()) {
        const std::size_t start = text.find_first_not_of(" \t");
        if (start == std::string_view::npos) break;
        const std::string word{text.substr(start, text.find_first_of(" \t", start) - start)};
        text.remove_prefix(start + word.size());
        if (start == 1 && !words.empty() && is_count(words.back() + " " + word))
            words.back() += " " + word;
        else
            words.push_back(word);
    }
    return words;
}

/// The 50.00 of a closing "(50.00%)", or of the "[50.00%]" that old versions print.
std::string running_percent_of(std::string_view text) {
    if (!text.ends_with("%)") && !text.ends_with("%]")) return {};
    text.remove_suffix(2);
    const std::string_view percent = trimmed(text.substr(text.find_last_of("([") + 1));
    return std::string{is_number(percent) ? percent : ""};
}

bool is_unit(const std::string& word) {
    constexpr std::array units{"msec", "ms", "us", "ns", "joules", "mib", "mb", "bytes", "seconds"};
    return std::ranges::find(units, lower_case(word)) != units.end();
}

/// Where the derived metric starts; a thread's name may hold a '#' too.
std::size_t comment_start(std::string_view text) {
    return text.starts_with('#') ? 0 : std::min({text.find(" # "), text.find("\t#"), text.find("  #"), text.size()});
}

/// The words before the derived metric, the spread of -r and the running share.
Fields leading_words(std::string_view text) {
    text = trimmed(text.substr(0, comment_start(text)));
    while (text.ends_with(')') || text.ends_with(']')) {
        const std::size_t open = text.find_last_of("([");
        if (open == std::string_view::npos || text.substr(open).starts_with(core_type_suffix)) break;
        text = trimmed(text.substr(0, open));
    }
    return words_of(text);
}

/// Fills `row` as far as the line allows, and says whether it makes a whole one.
bool read_text_row(std::string_view text, PerfRow& row) {
    Fields words = leading_words(text);
    row.running_percent = running_percent_of(text);
    take_prefix(words, row);
    row.count = take(words);
    if (words.size() > 1 && words[0] == "+-") words.erase(words.begin(), words.begin() + 2);
    if (words.size() > 1 && is_unit(words[0])) row.unit = lower_case(take(words));
    row.event = take(words);
    if (!words.empty() && words[0].starts_with(core_type_suffix)) row.event += ' ' + take(words);
    const std::string cgroup = take(words);
    if (!is_count(row.count) || !is_event_name(row.event) || !words.empty()) return false;
    if (row.unit == "seconds" && lower_case(cgroup) == "elapsed")
        row.event = elapsed_footer;
    else
        row.part += cgroup;
    return true;
}

bool is_heading(std::string_view line) { return subject_in_heading(line).has_value(); }

}  // namespace

std::optional<Subject> subject_in_heading(std::string_view line) {
    const std::string text = lower_case(line);
    const auto says = [&](std::string_view words) { return text.find(words) != std::string::npos; };
    if (!says("performance counter stats")) return std::nullopt;
    return says("system wide") || says("cpu(s) ") ? Subject::cpus : Subject::task;
}

bool has_perf_heading(const SavedText& file) { return std::ranges::any_of(file.lines, is_heading); }

// The program's own output may surround the report, so only what stands between its heading and its times is read.
// Without a heading, as under -I or in an excerpt, every line that has the form of a count is.
std::vector<PerfRow> perf_text_rows(const SavedText& file, Numbers& numbers) {
    const bool has_heading = has_perf_heading(file);
    std::vector<PerfRow> rows;
    bool inside = !has_heading;
    for (std::size_t line = 0; line < file.lines.size(); ++line) {
        const std::string_view text = trimmed(file.lines[line]);
        inside = inside || is_heading(text);
        // The rows of --table end in a bar of '#'.
        if (!inside || text.empty() || text.ends_with('#')) continue;
        const std::string_view comment = text.substr(comment_start(text));
        if (PerfRow row{.line = line}; read_text_row(text, row)) {
            for (const std::string& word : words_of(comment)) numbers.observe(word, line, Numbers::Role::other);
            if (row.event == elapsed_footer) inside = !has_heading;
            if (row.unit != "seconds" || row.event == elapsed_footer) rows.push_back(std::move(row));
        } else if (row.event.empty() && !comment.empty()) {
            // An event with several derived metrics has its running share after the last.
            if (!rows.empty() && rows.back().running_percent.empty()) rows.back().running_percent = row.running_percent;
        } else if ((row.has_prefix() && !rows.empty()) ||
                   (has_heading && (is_digit(text[0]) || text[0] == '-' || text[0] == '<'))) {
            throw file.error(line,
                             "expected a count and an event; remove the line, or save the output of "
                             "'perf stat' with -o FILE");
        }
    }
    return rows;
}

}  // namespace countersign::vtune
