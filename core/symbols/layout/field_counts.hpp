#pragma once

#include <countersign/layout.hpp>
#include <countersign/profile.hpp>
#include "symbols/dwarf/element_type.hpp"

#include <span>

namespace countersign {

/// For blocks of no known type: the step at which their accesses repeat, with a nameless member for each stretch of
/// bytes that is accessed together. Nothing if there is no such step.
[[nodiscard]] std::optional<ElementType> bare_element(std::span<const ProfiledObject* const> parts);

/// Sets the fields and the node of `layout`. An access counts once for each field of each element that it touches.
void count_fields(const Profile& profile, std::span<const ProfiledObject* const> parts, const ElementType& type,
                  ObjectLayout& layout);

}  // namespace countersign
