#include "variables.hpp"

namespace countersign {
namespace {

/// gcc gives an empty range to a value that lasts for no instruction. At a label, it may hold for only one way there.
bool holds_at(const Binding& binding, std::uint64_t address, bool is_label) {
    return (address >= binding.code.low && address < binding.code.high) || (address == binding.code.low && !is_label);
}

std::optional<Register> register_after(unsigned first_operation, const Dwarf_Op& operation) {
    if (operation.atom < first_operation || operation.atom >= first_operation + 32) return std::nullopt;
    return static_cast<Register>(operation.atom - first_operation);
}

}  // namespace

Variables::Variables(Dwarf_Die function, TypeTable& types, bool only_parameters)
    : types_{types}, only_parameters_{only_parameters} {
    Dwarf_Attribute attribute;
    Dwarf_Op* operations = nullptr;
    std::size_t count = 0;
    if (dwarf_getlocation(dwarf_attr(&function, DW_AT_frame_base, &attribute), &operations, &count) == 0 && count == 1)
        frame_base_ = operations->atom == DW_OP_call_frame_cfa ? no_register : register_after(DW_OP_reg0, *operations);
    const std::vector<AddressRange> ranges = ranges_of(function);
    if (!ranges.empty()) entry_ = ranges.front().low;
    add_scope(function, function, ranges, 0);
}

void Variables::add_scope(Dwarf_Die scope, Dwarf_Die owner, const std::vector<AddressRange>& ranges, int depth) {
    if (depth > deepest_dwarf_nesting) return;
    for (Dwarf_Die& die : children_of(scope)) {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_formal_parameter) add_variable(die, owner, ranges);
        if (tag == DW_TAG_GNU_formal_parameter_pack) add_scope(die, owner, ranges, depth + 1);
        if (only_parameters_) continue;
        if (tag == DW_TAG_variable) add_variable(die, owner, ranges);
        if (tag == DW_TAG_lexical_block) add_scope(die, owner, ranges_of(die), depth + 1);
        if (tag == DW_TAG_inlined_subroutine) add_scope(die, die, ranges_of(die), depth + 1);
    }
}

void Variables::add_variable(Dwarf_Die variable, Dwarf_Die owner, const std::vector<AddressRange>& scope) {
    Dwarf_Attribute attribute;
    if (dwarf_attr(&variable, DW_AT_location, &attribute) == nullptr) return;
    Dwarf_Addr base = 0;
    AddressRange range;
    Dwarf_Op* operations = nullptr;
    std::size_t count = 0;
    for (std::ptrdiff_t next = 0;
         (next = dwarf_getlocations(&attribute, next, &base, &range.low, &range.high, &operations, &count)) > 0;) {
        const bool is_fixed = range.high == ~Dwarf_Addr{0};
        for (const AddressRange& code : is_fixed ? std::span{scope} : std::span<const AddressRange>{&range, 1}) {
            Binding binding{.code = code, .variable = variable, .owner = owner, .is_fixed = is_fixed};
            std::size_t first = 0;
            for (std::size_t i = 0; i < count && operations[i].atom != DW_OP_bit_piece; ++i) {
                if (operations[i].atom != DW_OP_piece) continue;
                binding.piece_bytes = static_cast<std::uint32_t>(operations[i].number);
                add_piece(binding, {operations + first, i - first});
                binding.piece_offset += static_cast<std::int64_t>(binding.piece_bytes);
                first = i + 1;
            }
            if (first == 0) add_piece(binding, {operations, count});
        }
    }
}

void Variables::add_piece(Binding binding, std::span<const Dwarf_Op> operations) {
    if (operations.empty()) return;
    const Dwarf_Op& first = operations.front();
    const std::optional<Register> plain = register_after(DW_OP_reg0, first);
    const std::optional<Register> base = first.atom == DW_OP_fbreg ? frame_base_ : register_after(DW_OP_breg0, first);
    // gcc says that an unused parameter stays in its register for ever.
    if (plain && binding.is_fixed && dwarf_tag(&binding.variable) == DW_TAG_formal_parameter &&
        dwarf_tag(&binding.owner) == DW_TAG_subprogram) {
        if (binding.code.low != entry_) return;
        binding.code.high = entry_ + 1;
    }
    if (plain && operations.size() == 1) in_registers_[*plain].push_back(binding);
    if (!base) return;
    binding.base = *base;
    binding.offset = static_cast<std::int32_t>(first.number);
    if (operations.size() == 1) in_memory_.push_back(binding);
    if (operations.size() == 2 && operations.back().atom == DW_OP_stack_value) in_registers_[*base].push_back(binding);
}

std::vector<HeldPointer> Variables::in_register(Register which, std::uint64_t address, bool is_label) const {
    std::vector<HeldPointer> held;
    if (const auto bindings = in_registers_.find(which); bindings != in_registers_.end())
        for (const Binding& binding : bindings->second)
            if (holds_at(binding, address, is_label))
                if (const Type* pointer = pointer_at({types_.type_of(binding.variable), binding.piece_offset}))
                    held.push_back({pointer, binding.offset, &binding});
    return held;
}

std::vector<HeldPointer> Variables::at(Location location, const FunctionCode& code, std::size_t number,
                                       bool is_indexed) const {
    const std::uint64_t address = code[number].address;
    if (!is_in_frame(location)) return in_register(static_cast<Register>(location), address, code.is_label(number));
    std::vector<HeldPointer> held;
    for (const Binding& binding : in_memory_) {
        if (!holds_at(binding, address, code.is_label(number))) continue;
        const std::optional<Location> start = binding.base == no_register
                                                  ? frame_address + binding.offset
                                                  : code.frame_location(binding.base, binding.offset, number);
        const Type* const type = start && *start <= location ? types_.type_of(binding.variable) : nullptr;
        if (type == nullptr) continue;
        const std::int64_t within = location - *start;
        if (static_cast<std::uint64_t>(within) >= (binding.piece_bytes != 0 ? binding.piece_bytes : type->bytes))
            continue;
        if (const Type* pointer = pointer_at({type, binding.piece_offset + within, is_indexed}))
            held.push_back({pointer, 0, &binding});
    }
    return held;
}

}  // namespace countersign
