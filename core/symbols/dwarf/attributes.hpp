#pragma once

// An entry's attributes, or those of the declaration that it completes or copies.

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace countersign {

/// Far beyond real programs; it keeps a damaged file from exhausting the stack.
inline constexpr int deepest_dwarf_nesting = 1000;

struct AddressRange {
    Dwarf_Addr low = 0;
    Dwarf_Addr high = 0;
};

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

/// Without scopes; empty if there is none.
[[nodiscard]] inline std::string_view own_name_of(Dwarf_Die die) {
    const char* name = dwarf_diename(&die);
    return name != nullptr ? name : "";
}

[[nodiscard]] inline bool is_class_tag(int tag) {
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/// The path that a file's number stands for, perhaps relative; null if there is none.
[[nodiscard]] const char* file_attribute(Dwarf_Die* die, unsigned name);
[[nodiscard]] std::optional<Dwarf_Die> referred_entry(Dwarf_Die die, unsigned name);
/// The address of a variable with static storage, or 0.
[[nodiscard]] std::uint64_t static_address(Dwarf_Die* variable);
/// Of its code.
[[nodiscard]] std::vector<AddressRange> ranges_of(Dwarf_Die die);
[[nodiscard]] std::vector<Dwarf_Die> children_of(Dwarf_Die die);

}  // namespace countersign
