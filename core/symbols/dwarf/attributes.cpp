#include "attributes.hpp"

namespace countersign {

// dwarf_decl_file takes file 0 for "none", but in DWARF 5 it is the main source file.
const char* file_attribute(Dwarf_Die* die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Die unit;
    Dwarf_Files* files = nullptr;
    if (dwarf_attr_integrate(die, name, &attribute) == nullptr ||
        dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) == nullptr ||
        dwarf_getsrcfiles(&unit, &files, nullptr) != 0)
        return nullptr;
    return dwarf_filesrc(files, number_attribute(die, name), nullptr, nullptr);
}

std::optional<Dwarf_Die> referred_entry(Dwarf_Die die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Die referred;
    if (dwarf_formref_die(dwarf_attr_integrate(&die, name, &attribute), &referred) == nullptr) return std::nullopt;
    return referred;
}

std::uint64_t static_address(Dwarf_Die* variable) {
    Dwarf_Attribute location;
    Dwarf_Op* operations = nullptr;
    std::size_t count = 0;
    if (dwarf_attr(variable, DW_AT_location, &location) == nullptr ||
        dwarf_getlocation(&location, &operations, &count) != 0 || count != 1)
        return 0;
    if (operations->atom == DW_OP_addr) return operations->number;
    Dwarf_Attribute indexed;
    Dwarf_Addr address = 0;
    const bool is_indexed = operations->atom == DW_OP_addrx || operations->atom == DW_OP_GNU_addr_index;
    if (is_indexed && dwarf_getlocation_attr(&location, operations, &indexed) == 0) dwarf_formaddr(&indexed, &address);
    return address;
}

std::vector<AddressRange> ranges_of(Dwarf_Die die) {
    std::vector<AddressRange> ranges;
    Dwarf_Addr base = 0;
    AddressRange range;
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &range.low, &range.high)) > 0;)
        // The linker leaves discarded functions at address 0 or 1.
        if (range.low > 1 && range.high > range.low) ranges.push_back(range);
    return ranges;
}

std::vector<Dwarf_Die> children_of(Dwarf_Die die) {
    std::vector<Dwarf_Die> children;
    for (int status = dwarf_child(&die, &die); status == 0; status = dwarf_siblingof(&die, &die))
        children.push_back(die);
    return children;
}

}  // namespace countersign
