#pragma once

#include "descriptions.hpp"

namespace countersign {

/// What it takes to choose among CPU files. Every run reads this of every file, and the rest only of those that it
/// uses.
struct COUNTERSIGN_API CpuFile {
    /// A file that cannot be read gets a `fault` instead of a name.
    CpuFile(std::string path, std::size_t folder);

    /// The narrowness of the match that fits, if any does.
    [[nodiscard]] std::optional<int> fit(const CpuIdentity& identity) const;

    std::string path;
    /// Its folder's place in the search order.
    std::size_t folder;
    std::string name;
    std::string extends;
    /// The file's own, and none that it inherits.
    std::vector<CpuMatch> matches;
    std::optional<Error> fault;
};

}  // namespace countersign
