#include "sources.hpp"

#include <countersign/hotspots.hpp>
#include <countersign/paths.hpp>
#include "support/text.hpp"
#include "support/utf8.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

namespace countersign {
namespace {

constexpr std::size_t most_excerpted_sites = 100;
constexpr std::uint32_t context_lines = 4;
constexpr std::size_t longest_excerpt_line = 400;

/// Reports spell control characters out, tabs among them.
std::string without_tabs(const std::string& line) {
    constexpr std::size_t tab_columns = 4;
    std::string spaced;
    for (const char letter : line)
        spaced.append(letter == '\t' ? tab_columns - spaced.size() % tab_columns : 1, letter == '\t' ? ' ' : letter);
    return spaced;
}

/// Cut between characters, since half of one would be shown as stray bytes.
std::string shortened(std::string_view line) {
    std::string kept;
    while (!line.empty() && kept.size() < longest_excerpt_line) kept += take_utf8_piece(line).bytes;
    return kept;
}

void read_excerpts(const std::string& file, const std::set<std::uint32_t>& wanted,
                   std::vector<SourceExcerpt>& excerpts) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) return;
    std::ifstream stream{file};
    std::string text;
    for (std::uint32_t line = 1; line <= *wanted.rbegin() && std::getline(stream, text); ++line) {
        if (!wanted.contains(line)) continue;
        if (line == 1 && text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
        if (text.ends_with('\r')) text.pop_back();
        if (!wanted.contains(line - 1)) excerpts.push_back({.file = file, .first_line = line});
        excerpts.back().lines.push_back(without_tabs(shortened(text)));
    }
}

}  // namespace

std::vector<std::string> changed_sources(const Profile& profile, const std::vector<ModuleNames>& modules) {
    std::set<std::string> changed;
    for (std::size_t i = 0; i < modules.size(); ++i) {
        std::set<std::string_view> files;
        for (const auto& [offset, frames] : modules[i].code)
            for (const CodeFrame& frame : frames)
                if (!frame.is_library && frame.file.starts_with('/')) files.insert(frame.file);
        const ProfiledModule& module = profile.modules[i];
        // A file that is missing has the earliest time of all.
        std::error_code missing;
        const auto built =
            std::filesystem::last_write_time(module.readable_at.empty() ? module.path : module.readable_at, missing);
        for (const std::string_view file : files)
            if (std::filesystem::last_write_time(file, missing) > built) changed.emplace(file);
    }
    return {changed.begin(), changed.end()};
}

void add_excerpts(Run& run) {
    const std::vector<std::string> events = recorded_events(run);
    if (events.empty()) return;
    std::map<std::string, std::set<std::uint32_t>> wanted;
    for (const Site& site : own_sites(run, events.front(), most_excerpted_sites)) {
        // A relative path belongs to another machine's build, and here could name an unrelated file.
        if (site.line == 0 || !site.file.starts_with('/')) continue;
        for (std::uint32_t line = std::max(site.line, context_lines + 1) - context_lines;
             line <= site.line + context_lines; ++line)
            wanted[site.file].insert(line);
    }
    std::vector<std::string> changed;
    for (const auto& [file, lines] : wanted) {
        if (std::ranges::binary_search(run.changed_sources, file))
            changed.push_back(file.substr(file.rfind('/') + 1));
        else
            read_excerpts(file, lines, run.sources);
    }
    if (changed.empty()) return;
    constexpr std::size_t most_named = 5;
    if (changed.size() > most_named) {
        changed.resize(most_named);
        changed.emplace_back("others");
    }
    run.add_caveat("source that has changed since the build is not quoted, and its line numbers may have moved: " +
                   joined(changed, ", ") + "; build again");
}

}  // namespace countersign
