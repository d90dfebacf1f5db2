#pragma once

// All that the simulator knows of an instruction set. Each has a folder here, named as CMake names the processor:
//   machine.hpp    constants and inline functions, by the names that x86_64's has
//   tool.cpp       the functions below that the tool calls
//   plugin.cpp     those that the plugin calls
//   machine.cmake  how Valgrind names the platform

#include "model/trace.hpp"

// Later releases of Valgrind's headers use the C spelling.
#define _Static_assert static_assert
#ifdef __x86_64__
#include "tool/arch/x86_64/machine.hpp"
#endif

#include <optional>
#include <string>

namespace countersign::sim::arch {

/// An address as an instruction spells it. Registers are given by their offsets in Registers.
struct MemoryOperand {
    std::array<std::optional<std::size_t>, 2> bases;
    std::optional<std::size_t> index;
    U8 index_shift = 0;
    U64 displacement = 0;
};

/// The little that the tool must know of an instruction, because VEX's intermediate form does not say it.
struct Instruction {
    Branch branch = Branch::none;
    bool reads_clock = false;
    bool is_trap = false;         ///< meant to raise SIGILL, as `__builtin_trap` is
    std::optional<Kind> control;  ///< if it is a flush or a prefetch
    MemoryOperand operand;        ///< of that
};
Instruction decode(const U8* code, unsigned length);

long system_call(long number, const std::array<long, 6>& arguments);
/// Runs `body`, which must not return, in a new thread. Returns what `clone` does.
long clone(long flags, void* stack_top, void (*body)());

// For the plugin.
/// The most that Valgrind offers here to a program that chooses its code at run time.
std::string instruction_set();
std::string describe_instruction(const std::array<U8, 16>& bytes);

}  // namespace countersign::sim::arch
