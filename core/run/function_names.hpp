#pragma once

#include <countersign/export.h>

#include <string>
#include <string_view>

namespace countersign {

/// Whether `text` ends in the word "operator", so that a bracket after it is part of a name.
[[nodiscard]] inline bool ends_in_operator(std::string_view text) {
    return text == "operator" || text.ends_with("::operator") || text.ends_with(" operator");
}

/// "void ns::f<int>" for "void ns::f<int>(int) const".
[[nodiscard]] COUNTERSIGN_API std::string_view without_parameters(std::string_view function);
/// "ns::f" for the same: without what another build may change, such as types and tags.
[[nodiscard]] COUNTERSIGN_API std::string bare_name(std::string_view function);
/// Whether a user who types `name` means this function.
[[nodiscard]] bool is_called(std::string_view function, std::string_view name);

}  // namespace countersign
