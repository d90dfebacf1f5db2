#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace countersign {

/// A line in a function, or the definition of a variable.
struct SourcePlace {
    std::string name;
    std::string file;
    std::uint32_t line = 0;
    /// The function takes a number and returns `void*`, as an allocator's wrapper does.
    bool allocates = false;
    /// The same for all copies of a function.
    const void* function = nullptr;
    std::optional<Dwarf_Die> variable;
};

/// The addresses to look up, as keys, and what the debug information says of them. What it does not know stays empty.
struct DebugQueries {
    /// The line of an instruction, then the line of each call that it was inlined at.
    std::map<std::uint64_t, std::vector<SourcePlace>> code;
    /// By a variable's first byte.
    std::map<std::uint64_t, SourcePlace> variables;
};

/// Answers all queries in one pass, which skips the compilation units that hold none of them.
void answer_from_dwarf(Dwarf* dwarf, DebugQueries& queries);

}  // namespace countersign
