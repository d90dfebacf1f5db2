#pragma once

// The little that the tool must know of x86-64 instructions, because VEX's intermediate form does not say it.

#include "model/trace.hpp"

#include <optional>

namespace countersign::sim {

/// An address as an instruction spells it. Registers are numbered as in the encoding.
struct MemoryOperand {
    std::optional<unsigned> base;
    std::optional<unsigned> index;
    unsigned scale_shift = 0;
    U64 displacement = 0;
    bool thread_local_segment = false;
};

class Instruction {
public:
    Instruction(U64 address, unsigned length);

    [[nodiscard]] bool is_call() const;
    [[nodiscard]] bool is_return() const;
    [[nodiscard]] bool is_branch() const;
    [[nodiscard]] bool reads_clock() const;
    /// Whether it is meant to raise SIGILL, as `__builtin_trap` is.
    [[nodiscard]] bool is_trap() const;
    /// The bits of its trace entry, if it is a flush or a prefetch.
    [[nodiscard]] std::optional<Entry> control() const;
    /// The operand of a flush or a prefetch.
    [[nodiscard]] MemoryOperand operand() const;

private:
    [[nodiscard]] unsigned extension(unsigned modrm_position) const { return opcode_[modrm_position] >> 3 & 7U; }

    const U8* opcode_;
    U64 next_address_;
    unsigned rex_ = 0;
    bool thread_local_segment_ = false;
};

}  // namespace countersign::sim
