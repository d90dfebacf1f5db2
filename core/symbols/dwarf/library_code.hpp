#pragma once

// Tells the code that users cannot change from their own.

#include <string_view>

namespace countersign {

[[nodiscard]] bool is_system_library(std::string_view path);
/// A system header, or the source of a language's standard library or of a package that its tools fetched.
[[nodiscard]] bool is_library_source(std::string_view path);
/// For code that has no source lines. `function` is the symbol, demangled.
[[nodiscard]] bool is_library_function(std::string_view symbol, std::string_view function);

}  // namespace countersign
