#pragma once

// Finds the calls that were open at a sample. The kernel follows frame pointers, which most code does not keep. So it
// also copies the registers and the top of the stack, and those are unwound by the files' own tables. The kernel's
// chain takes over where the copy ends or there is no table, as in generated code.

#include "unwind_tables/unwind_table.hpp"

#include <asm/perf_regs.h>

#include <functional>
#include <string_view>
#include <vector>

namespace countersign::perf {

/// In the order of their numbers, as a sample has them.
struct SampledRegisters {
    std::uint64_t frame_pointer;
#ifdef __aarch64__
    std::uint64_t link;
    static constexpr std::uint64_t mask =
        1ULL << PERF_REG_ARM64_X29 | 1ULL << PERF_REG_ARM64_LR | 1ULL << PERF_REG_ARM64_SP | 1ULL << PERF_REG_ARM64_PC;
#else
    static constexpr std::uint64_t link = 0;
    static constexpr std::uint64_t mask = 1ULL << PERF_REG_X86_BP | 1ULL << PERF_REG_X86_SP | 1ULL << PERF_REG_X86_IP;
#endif
    std::uint64_t stack_pointer;
    std::uint64_t instruction;
};

struct SampledStack {
    static constexpr std::uint32_t copied_bytes = 8192;

    /// The instruction, and the return addresses that the kernel found.
    std::vector<std::uint64_t> chain;
    std::optional<SampledRegisters> registers;
    std::string_view copy;
};

/// From the part of a sample that begins with its call chain.
[[nodiscard]] SampledStack stack_in(std::string_view record);

struct UnwoundStack {
    /// The program's instruction, and then an address in each call, innermost first. A 0 stands for a signal.
    std::vector<std::uint64_t> addresses;
    bool is_whole = false;
};

struct SampledCode {
    bool is_code = false;
    const UnwindRule* rule = nullptr;
};

[[nodiscard]] UnwoundStack unwind(const SampledStack& stack, const std::function<SampledCode(std::uint64_t)>& code_at);

}  // namespace countersign::perf
