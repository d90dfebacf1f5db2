#pragma once

#include "function_code.hpp"
#include "symbols/dwarf/attributes.hpp"
#include "type_table.hpp"

namespace countersign {

/// Where a variable, or a piece of one, is for a stretch of code.
struct Binding {
    AddressRange code;
    Dwarf_Die variable;
    /// The function or inlined call that has the variable.
    Dwarf_Die owner;
    /// `no_register` for memory at `offset` from the frame's address.
    Register base = no_register;
    /// To the memory that holds it, or else to add for its value.
    std::int64_t offset = 0;
    /// The piece's, within the variable. 0 bytes mean the whole.
    std::int64_t piece_offset = 0;
    std::uint64_t piece_bytes = 0;
    /// It is there throughout its scope, and so also before it has a value.
    bool is_fixed = false;
};

/// A pointer variable whose value is a location's plus `addend`.
struct HeldPointer {
    const Type* pointer;
    std::int64_t addend;
    const Binding* binding;
};

/// The variables of a function and of all that is inlined into it.
class Variables {
public:
    Variables(Dwarf_Die function, TypeTable& types, bool only_parameters);

    [[nodiscard]] std::vector<HeldPointer> in_register(Register which, std::uint64_t address, bool is_label) const;
    /// Before the instruction. `is_indexed` says that an unknown index is added to a location in the frame.
    [[nodiscard]] std::vector<HeldPointer> at(Location location, const FunctionCode& code, std::size_t number,
                                              bool is_indexed = false) const;

private:
    void add_scope(Dwarf_Die scope, Dwarf_Die owner, const std::vector<AddressRange>& ranges, int depth);
    void add_variable(Dwarf_Die variable, Dwarf_Die owner, const std::vector<AddressRange>& scope);
    void add_piece(Binding binding, std::span<const Dwarf_Op> operations);

    TypeTable& types_;
    bool only_parameters_;
    std::uint64_t entry_ = 0;
    /// What DW_OP_fbreg counts from; `no_register` for the frame's address.
    std::optional<Register> frame_base_;
    std::unordered_map<Register, std::vector<Binding>> in_registers_;
    std::vector<Binding> in_memory_;
};

}  // namespace countersign
