#pragma once

// An entry's attributes, or those of the declaration that it completes or copies.

#include <elfutils/libdw.h>

namespace countersign {

/// Null if there is none.
[[nodiscard]] inline const char* text_attribute(Dwarf_Die* die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/// 0 if there is none.
[[nodiscard]] inline Dwarf_Word number_attribute(Dwarf_Die* die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? number : 0;
}

}  // namespace countersign
