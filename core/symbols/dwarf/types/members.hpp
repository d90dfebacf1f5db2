#pragma once

#include "symbols/dwarf/element_type.hpp"
#include "type.hpp"

namespace countersign {

/// Its name, size and members. The user's nested structs and base classes are flattened, and so is `std::pair`.
/// Members that share bytes, as bit-fields do, become one: "ready|busy".
[[nodiscard]] ElementType described(const Type& type);

}  // namespace countersign
