#pragma once

// What an instruction does with pointers, in terms that hold for any architecture.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace countersign {

/// DWARF's number for a general register. Each half of a vector register has a higher one, below 64.
using Register = int;
inline constexpr Register no_register = -1;

/// The sum of its terms, or the memory at that address.
struct Operand {
    Register base = no_register;
    Register index = no_register;
    /// The index is multiplied, so it is no pointer.
    bool is_scaled = false;
    std::int64_t offset = 0;
    /// The offset includes an address in the module.
    bool has_address = false;
    bool is_memory = false;
};

/// Copies a word to a register or to memory.
struct WordMove {
    Operand to;
    Operand from;
    bool is_conditional = false;
};

struct Instruction {
    enum class Flow : std::uint8_t { next, call, jump, branch, branch_if_zero, branch_unless_zero, leave, stop };

    std::uint64_t address = 0;
    std::uint64_t end = 0;
    Flow flow = Flow::next;
    /// Of a call, jump or branch: where it leads, or where that is stored. 0 if it is computed.
    std::uint64_t target = 0;
    /// They all read before any writes.
    std::vector<WordMove> moves;
    /// A bit for each register that it changes.
    std::uint64_t written = 0;
    std::optional<Operand> store;
    std::uint64_t stored_bytes = 0;
    /// It compares this with zero, for the next branch.
    Register tested = no_register;
    bool sets_flags = false;
    bool is_padding = false;

    [[nodiscard]] bool writes(Register which) const { return (written >> static_cast<unsigned>(which) & 1U) != 0; }
};

struct Architecture {
    Register stack_pointer;
    Register frame_pointer;
    Register result;
    std::vector<Register> arguments;
    /// Up to the first bytes that are no instruction.
    std::vector<Instruction> (*decode)(std::span<const std::uint8_t> code, std::uint64_t address);
};

/// For ELF's `e_machine`. Null if this build cannot read its code.
[[nodiscard]] const Architecture* architecture_of(unsigned machine);

}  // namespace countersign
