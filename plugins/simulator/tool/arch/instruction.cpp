#include "instruction.hpp"

#include "tool/system.hpp"

namespace countersign::sim {
namespace {

constexpr U8 escape = 0x0f;
constexpr U8 fs_prefix = 0x64;

bool is_rex(U8 byte) { return (byte & 0xf0) == 0x40; }

bool is_prefix(U8 byte) {
    return is_rex(byte) || (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 || byte == 0xf0 || byte == 0xf2 ||
           byte == 0xf3;
}

U64 signed_value(const U8* bytes, unsigned count) {
    if (count == 1) return static_cast<U64>(std::int64_t{static_cast<std::int8_t>(*bytes)});
    std::int32_t value = 0;
    __builtin_memcpy(&value, bytes, sizeof value);
    return static_cast<U64>(std::int64_t{value});
}

}  // namespace

Instruction::Instruction(U64 address, unsigned length)
    : opcode_{pointer_to<const U8>(address)}, next_address_{address + length} {
    for (; is_prefix(*opcode_); ++opcode_) {
        rex_ = is_rex(*opcode_) ? *opcode_ : 0;
        thread_local_segment_ |= *opcode_ == fs_prefix;
    }
}

bool Instruction::is_call() const { return *opcode_ == 0xe8 || (*opcode_ == 0xff && extension(1) == 2); }

bool Instruction::is_return() const { return *opcode_ == 0xc2 || *opcode_ == 0xc3; }

bool Instruction::is_branch() const {
    const U8 first = *opcode_;
    const bool conditional =
        (first & 0xf0) == 0x70 || (first & 0xfc) == 0xe0 || (first == escape && (opcode_[1] & 0xf0) == 0x80);
    const bool jump = first == 0xe9 || first == 0xeb || (first == 0xff && extension(1) == 4);
    return conditional || jump || is_call() || is_return();
}

bool Instruction::reads_clock() const {
    return *opcode_ == escape && (opcode_[1] == 0x31 || (opcode_[1] == 0x01 && opcode_[2] == 0xf9));
}

bool Instruction::is_trap() const {
    return *opcode_ == escape && (opcode_[1] == 0x0b || opcode_[1] == 0xb9 || opcode_[1] == 0xff);
}

std::optional<Entry> Instruction::control() const {
    if (*opcode_ != escape) return std::nullopt;
    const U8 second = opcode_[1];
    if ((second != 0xae && second != 0x18 && second != 0x0d) || opcode_[2] >= 0xc0) return std::nullopt;
    if (second == 0xae) return extension(2) == 7 ? std::optional{entry::flush} : std::nullopt;
    if (extension(2) <= 1) return entry::prefetch;
    return extension(2) <= 3 ? std::optional{entry::prefetch | entry::bypass_l1} : std::nullopt;
}

MemoryOperand Instruction::operand() const {
    constexpr unsigned uses_sib = 4;
    constexpr unsigned no_index = 4;
    constexpr unsigned no_base = 5;
    const U8* next = opcode_ + 2;
    const unsigned mode = *next >> 6;
    unsigned base = *next++ & 7U;
    MemoryOperand operand;
    operand.thread_local_segment = thread_local_segment_;
    const bool has_sib = base == uses_sib;
    if (has_sib) {
        const unsigned index = (*next >> 3 & 7U) | (rex_ & 2) << 2;
        if (index != no_index) operand.index = index;
        operand.scale_shift = *next >> 6;
        base = *next++ & 7U;
    }
    if (mode == 0 && base == no_base) {
        operand.displacement = signed_value(next, 4) + (has_sib ? 0 : next_address_);
    } else {
        operand.base = base | (rex_ & 1) << 3;
        if (mode != 0) operand.displacement = signed_value(next, mode == 1 ? 1 : 4);
    }
    return operand;
}

}  // namespace countersign::sim
