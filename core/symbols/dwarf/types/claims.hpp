#pragma once

#include "evidence.hpp"
#include "module_code.hpp"

namespace countersign {

/// Turns the uses of a block that one call allocates into evidence of its type.
class ClaimCollector {
public:
    ClaimCollector(ModuleCode& module, const Instruction& allocation);

    void note_variable(const HeldPointer& held, BlockOffset offset);
    /// The pointer is stored outside the frame. `pointer` is the type of that place, or null.
    void note_store(const Type* pointer, BlockOffset offset, std::uint64_t address);
    /// It is stored in the block itself, as a short string's is.
    void note_inner_store(const Type* pointer, BlockOffset offset) {
        claim(pointee_of(pointer), offset, Claim::Source::owner);
    }
    /// An instruction writes into the block.
    void note_write(std::uint64_t address);
    /// What the block's first word is set to.
    void note_first_word(const Operand& value);
    void note_argument(const Callee& callee, std::uint64_t target, Register argument, BlockOffset offset);
    void note_return(BlockOffset offset);

    [[nodiscard]] Evidence take();

private:
    void claim(const Type* type, BlockOffset offset, Claim::Source source, bool is_constructed = false);
    [[nodiscard]] bool encloses_allocation(Dwarf_Die scope) const;
    /// Null if it is no constructor.
    const Type* class_constructed_by(Dwarf_Die function);

    ModuleCode& module_;
    /// Around the allocation, innermost first.
    const std::vector<Dwarf_Die>& scopes_;
    Evidence evidence_;
    bool is_written_ = false;
};

/// What the only pointer that `line` declares points to, among the variables of the innermost function at `address`.
[[nodiscard]] const Type* pointee_declared_on(std::uint32_t line, std::uint64_t address, ModuleCode& module);

}  // namespace countersign
