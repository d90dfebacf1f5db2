#pragma once

#include <countersign/layout.hpp>
#include <countersign/profile.hpp>
#include "symbols/dwarf/element_type.hpp"

#include <span>

namespace countersign {

/// The longest step that divides the blocks and that most accesses keep to.
[[nodiscard]] std::optional<std::uint64_t> repeating_step(std::span<const ProfiledObject* const> parts);

/// For blocks of no known type: an element of that step, with a nameless member for each stretch of bytes that is
/// accessed together.
[[nodiscard]] ElementType bare_element(std::span<const ProfiledObject* const> parts, std::uint64_t step);

/// Sets the fields and the node of `layout`. An access counts once for each field of each element that it touches.
void count_fields(const Profile& profile, std::span<const ProfiledObject* const> parts, const ElementType& type,
                  ObjectLayout& layout);

}  // namespace countersign
