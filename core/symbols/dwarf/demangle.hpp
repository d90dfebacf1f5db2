#pragma once

#include <string>
#include <string_view>

namespace countersign {

/// A symbol of C++, Rust or Fortran as its source spells it: without its hash, its version and the suffixes of
/// compiler-made copies.
[[nodiscard]] std::string source_name(std::string_view symbol);
[[nodiscard]] bool is_rust(std::string_view symbol);

}  // namespace countersign
