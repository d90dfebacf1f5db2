#pragma once

#include <span>
#include <string>
#include <string_view>

namespace countersign {

/// Whether the 64-bit ELF file at `path`, or a library that it finds through its run path or `LD_LIBRARY_PATH`, has a
/// dynamic symbol that contains one of `names`. False for any other file.
[[nodiscard]] bool links_any_of(const std::string& path, std::span<const std::string_view> names);

}  // namespace countersign
