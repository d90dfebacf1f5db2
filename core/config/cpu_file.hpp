#pragma once

#include "descriptions.hpp"

namespace countersign {

/// What it takes to choose among CPU files. Parsing them all would take many times as long as the rest of a short
/// measurement, so this picks out the few top-level lines that it needs, and parses only a file that is laid out oddly.
class COUNTERSIGN_API CpuFile {
public:
    /// A file that cannot be read gets a `fault` instead of a name.
    /// One that is not installed with countersign is also parsed if it looks mistyped.
    CpuFile(std::string path, std::size_t folder, bool is_installed = false);

    /// The part of the file that `matches` parses.
    [[nodiscard]] const std::string& match_lines() const { return match_lines_; }

    /// The file's own `match`. Throws Error if that is broken.
    [[nodiscard]] std::vector<CpuMatch> matches() const;
    /// The narrowness of the match that fits, if any does.
    [[nodiscard]] std::optional<int> fit(const CpuIdentity& identity) const;

    std::string path;
    /// Its folder's place in the search order.
    std::size_t folder;
    std::string name;
    std::string extends;
    std::string fault;

private:
    enum class Scan : std::uint8_t { done, needs_more, needs_parser };
    Scan scan(std::string_view text, bool is_whole);
    bool take_key(std::string_view key, std::string_view value);

    /// The lines of `match`, after as many empty ones as stand before it in the file.
    std::string match_lines_;
    std::optional<std::vector<CpuMatch>> parsed_matches_;
};

}  // namespace countersign
