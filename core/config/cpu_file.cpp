#include "cpu_file.hpp"

#include "host.hpp"
#include "reading.hpp"
#include "support/files.hpp"
#include "support/numbers.hpp"

#include <fcntl.h>

#include <algorithm>

namespace countersign {
namespace {

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }

std::string_view without_comment(std::string_view line) {
    for (std::size_t at = line.find('#'); at != std::string_view::npos; at = line.find('#', at + 1))
        if (at == 0 || line[at - 1] == ' ') return trimmed(line.substr(0, at));
    return trimmed(line);
}

/// Whether `match`, written as one map on one line, plainly names other processors. All else is left to the parser.
bool rules_out(std::string_view lines, const CpuIdentity& identity) {
    constexpr std::string_view opening = "match: {";
    std::string_view line = trimmed(lines);
    if (line.find('\n') != std::string_view::npos) return false;
    line = without_comment(line);
    if (!line.starts_with(opening) || !line.ends_with('}')) return false;

    const auto is_gap = [](char letter) { return letter == ' ' || letter == ',' || letter == '[' || letter == ']'; };
    std::string_view key;
    bool other_vendor = false;
    std::optional<bool> lists_ours;
    for (std::size_t start = opening.size(), end = start; end < line.size(); ++end) {
        if (end + 1 < line.size() && !is_gap(line[end])) continue;
        const std::string_view word = line.substr(start, end - start);
        start = end + 1;
        if (word.empty()) continue;
        if (word.ends_with(':')) {
            key = word.substr(0, word.size() - 1);
        } else if (key == "vendor" && std::ranges::all_of(word, is_word_letter) && lower_case(word) != "null") {
            other_vendor = !identity.vendor.empty() && lower_case(word) != lower_case(trimmed(identity.vendor));
            key = {};
        } else {
            const auto first = whole_number_in(word.substr(0, word.find('-')));
            const auto last = whole_number_in(word.substr(word.find('-') + 1));
            if (!first || !last || std::ranges::count(match_file_keys, key) == 0) return false;
            const std::uint32_t ours = key == "models" ? identity.model : identity.part;
            if (key == "models" || key == "parts")
                lists_ours = lists_ours.value_or(false) || (*first <= ours && ours <= *last);
        }
    }
    return other_vendor || lists_ours == false;
}

/// The commonest slips in a file that was typed: a bracket or a quote left open, or a tab.
bool looks_mistyped(std::string_view text) {
    std::array<int, 256> counts{};
    for (const char letter : text) ++counts[static_cast<unsigned char>(letter)];
    return counts['['] != counts[']'] || counts['{'] != counts['}'] || counts['"'] % 2 != 0 || counts['\t'] != 0;
}

}  // namespace

CpuFile::CpuFile(std::string file_path, std::size_t folder_index, bool is_installed)
    : path{std::move(file_path)}, folder{folder_index} {
    try {
        std::array<char, 4096> block;
        const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
        const ssize_t got = file ? ::read(file.get(), block.data(), block.size()) : -1;
        if (got < 0) throw os_error("cannot read '" + path + "'", errno, "correct or remove it");
        const auto length = static_cast<std::size_t>(got);
        const std::string_view text{block.data(), length};
        const bool is_whole = length < block.size();
        Scan outcome = !is_installed && is_whole && looks_mistyped(text) ? Scan::needs_parser : scan(text, is_whole);
        if (outcome == Scan::needs_more) outcome = scan(read_file(path, Yaml::most_bytes), true);
        if (outcome == Scan::done) return;

        name.clear();
        match_lines_.clear();
        const Yaml document = Yaml::load(path);
        document.allow_keys(cpu_file_keys);
        const Yaml* match = document.find("match");
        parsed_matches_ = match != nullptr ? read_matches(*match) : std::vector<CpuMatch>{};
        extends = document.text_at("extends");
        name = document.at("cpu").text();
    } catch (const Error& error) {
        fault = error.what();
    }
}

bool CpuFile::take_key(std::string_view key, std::string_view value) {
    if (key != "cpu" && key != "extends") return std::ranges::find(cpu_file_keys, key) != cpu_file_keys.end();
    if (!value.starts_with(' ')) return false;
    value = without_comment(value);
    (key == "cpu" ? name : extends) = value;
    return !value.empty() && std::ranges::all_of(value, [](char letter) {
        return is_word_letter(letter) || letter == '-' || letter == '_' || letter == '.';
    });
}

CpuFile::Scan CpuFile::scan(std::string_view text, bool is_whole) {
    match_lines_.clear();
    std::string_view key;
    std::vector<std::string_view> keys;
    std::size_t line_index = 0;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1, ++line_index) {
        end = text.find('\n', start);
        if (end == std::string_view::npos && !is_whole) break;
        end = std::min(end, text.size());
        const std::string_view line = text.substr(start, end - start);
        if (line.empty() || line[0] == ' ' || line[0] == '#' || line[0] == '-' || line[0] == '\r') {
            const bool takes_one_line = key.empty() || key == "cpu" || key == "extends";
            if (takes_one_line && !without_comment(line).empty() && trimmed(line) != "---") return Scan::needs_parser;
        } else {
            key = line.substr(0, line.find(':'));
            if (key.size() == line.size() || std::ranges::count(keys, key) > 0 ||
                !take_key(key, line.substr(key.size() + 1)))
                return Scan::needs_parser;
            keys.push_back(key);
            if (key == "match") match_lines_.assign(line_index, '\n');
        }
        if (key == "match") match_lines_.append(line) += '\n';
    }
    if (!is_whole && (name.empty() || match_lines_.empty() || key == "match")) return Scan::needs_more;
    // An alias has its anchor elsewhere in the file.
    return name.empty() || match_lines_.find('*') != std::string::npos ? Scan::needs_parser : Scan::done;
}

std::vector<CpuMatch> CpuFile::matches() const {
    if (parsed_matches_) return *parsed_matches_;
    if (match_lines_.empty()) return {};
    const Yaml document = Yaml::parse(match_lines_, path);
    return read_matches(document.at("match"));
}

std::optional<int> CpuFile::fit(const CpuIdentity& identity) const {
    if (rules_out(match_lines_, identity)) return std::nullopt;
    std::optional<int> best;
    for (const CpuMatch& match : matches())
        if (fits(match, identity)) best = std::max(best.value_or(0), narrowness(match));
    return best;
}

}  // namespace countersign
