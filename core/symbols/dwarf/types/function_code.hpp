#pragma once

#include "instruction.hpp"
#include "symbols/dwarf/elf_file.hpp"

namespace countersign {

/// A register's number, or else a byte of the function's frame.
using Location = std::int64_t;
/// DWARF's canonical frame address. The frame's other bytes are counted from it.
inline constexpr Location frame_address = Location{1} << 44U;
[[nodiscard]] constexpr bool is_in_frame(Location location) { return location > frame_address / 2; }

/// A function's instructions, by number, and the ways between them.
class FunctionCode {
public:
    FunctionCode(const ElfFile& elf, const Architecture& architecture, Dwarf_Die function);

    [[nodiscard]] const Instruction& operator[](std::size_t number) const { return instructions_[number]; }
    /// The instruction that has this byte.
    [[nodiscard]] std::optional<std::size_t> number_at(std::uint64_t address) const;
    [[nodiscard]] std::optional<std::size_t> following(std::size_t number) const;
    [[nodiscard]] std::optional<std::size_t> target_of(std::size_t number) const;
    /// The following one, if control surely can get there. A call before a label may be one that never returns.
    [[nodiscard]] std::optional<std::size_t> reached_next(std::size_t number) const;
    [[nodiscard]] std::vector<std::size_t> predecessors(std::size_t number) const;
    [[nodiscard]] bool is_label(std::size_t number) const { return jumps_to_.contains(number); }

    /// The byte at `offset` from a register, as it is before the instruction, if that register points into the frame.
    [[nodiscard]] std::optional<Location> frame_location(Register base, std::int64_t offset, std::size_t number) const;
    /// For a plain register, or for memory at a fixed place in the frame.
    [[nodiscard]] std::optional<Location> location_of(const Operand& operand, std::size_t number) const;

private:
    struct FrameRule {
        Register base = no_register;
        std::int64_t offset = 0;
    };
    [[nodiscard]] FrameRule frame_rule(std::size_t number) const;

    const Architecture& architecture_;
    Dwarf_CFI* frame_rules_;
    std::vector<Instruction> instructions_;
    std::unordered_map<std::size_t, std::vector<std::size_t>> jumps_to_;
    mutable std::unordered_map<std::size_t, FrameRule> known_rules_;
};

}  // namespace countersign
