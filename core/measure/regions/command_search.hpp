#pragma once

#include <countersign/backend.hpp>

#include <functional>

namespace countersign {

using ProgramTest = std::function<bool(const std::string& path)>;

/// Whether `is_wanted` holds for the command's program, or for one that its words and scripts name.
[[nodiscard]] bool names_program(const Launch& launch, const ProgramTest& is_wanted);

/// Whether the 64-bit ELF file at `path`, or a library that it finds through its run path or `LD_LIBRARY_PATH`, has a
/// dynamic symbol that contains one of `names`. False for any other file.
[[nodiscard]] bool links_any_of(const std::string& path, std::span<const std::string_view> names);

}  // namespace countersign
