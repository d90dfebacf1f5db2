#include "command_search.hpp"

#include "support/files.hpp"
#include "support/text.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace countersign {
namespace {

class CommandSearch {
public:
    explicit CommandSearch(const ProgramTest& is_wanted) : is_wanted_{is_wanted} {}

    bool in_command(const Launch& launch) {
        if (in_program(launch.executable)) return true;
        constexpr std::size_t argument_limit = 64;
        for (std::size_t i = 1; i < std::min(launch.arguments.size(), argument_limit); ++i)
            if (in_program(launch.arguments[i]) || in_text(launch.arguments[i])) return true;
        return false;
    }

    bool in_program(const std::string& path) {
        struct stat status{};
        if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
        if (!files_seen_.emplace(status.st_dev, status.st_ino).second) return false;
        const std::string script = script_at(path);
        if (!script.empty()) return in_text(script, std::filesystem::path{path}.parent_path());
        return (status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0 && is_wanted_(path);
    }

    /// `folder` is the script's, where `$(dirname "$0")/program` leads.
    bool in_text(std::string_view text, const std::string& folder = {}) {
        constexpr std::string_view separators = " \t\r\n\"'`;|&()<>[]{}=,:";
        for (std::size_t end = 0; end < text.size() && words_seen_.size() < word_limit; ++end) {
            const std::size_t start = end;
            end = std::min(text.find_first_of(separators, start), text.size());
            if (end > start && in_word(std::string{text.substr(start, end - start)}, folder)) return true;
        }
        return false;
    }

private:
    static constexpr std::size_t word_limit = 512;
    static constexpr std::size_t script_limit_bytes = 32U << 10U;

    static std::string script_at(const std::string& path) {
        const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
        std::string text(2, '\0');
        if (::pread(file.get(), text.data(), text.size(), 0) != 2) return {};
        if (text != "#!" && !path.ends_with(".sh") && !path.ends_with(".py")) return {};
        text.resize(script_limit_bytes);
        text.resize(std::max<ssize_t>(0, ::pread(file.get(), text.data(), text.size(), 0)));
        return text;
    }

    bool in_word(std::string word, const std::string& folder) {
        if (word.starts_with('-') || !words_seen_.insert(word).second) return false;
        const std::size_t slash = std::min(word.find('/'), word.size());
        const std::string tail = word.substr(slash);
        if (word.starts_with('$')) word = environment_variable(word.substr(1, slash - 1).c_str()) + tail;
        if (in_program(word)) return true;
        if (!tail.empty()) return !folder.empty() && in_program(folder + tail);
        return std::ranges::any_of(path_, [&](const std::string& entry) { return in_program(entry + '/' + word); });
    }

    const ProgramTest& is_wanted_;
    std::vector<std::string> path_ = split(environment_variable("PATH"), ':');
    std::set<std::string> words_seen_;
    std::set<std::pair<dev_t, ino_t>> files_seen_;
};

}  // namespace

bool names_program(const Launch& launch, const ProgramTest& is_wanted) {
    return CommandSearch{is_wanted}.in_command(launch);
}

}  // namespace countersign
