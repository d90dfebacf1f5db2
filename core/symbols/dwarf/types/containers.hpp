#pragma once

// The standard libraries' nodes, and the blocks that only serve their containers.

#include "symbols/dwarf/element_type.hpp"
#include "type.hpp"

namespace countersign {

/// What the names of the library's functions that led to an allocation tell, and its type does not.
struct ContainerHints {
    bool has_equal_keys = false;
    bool is_auxiliary = false;
    bool is_narrow_string = false;

    void add(std::string_view function);
    auto operator<=>(const ContainerHints&) const = default;
};

/// Describes the user's type, if `type` is a node around one. Nothing if that cannot be read.
[[nodiscard]] std::optional<ElementType> described_without_node(const Type& type, const ContainerHints& hints);
/// The element of arrays and `std::array`s of any rank, or else the type itself.
[[nodiscard]] const Type* innermost_element(const Type* type);

}  // namespace countersign
