#include "unwind_table.hpp"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>

#include <array>
#include <span>
#include <unordered_map>
#include <vector>

namespace countersign::perf {
namespace {

// As DWARF numbers them.
#ifdef __aarch64__
constexpr unsigned dwarf_stack_pointer = 31;
constexpr unsigned dwarf_frame_pointer = 29;
#else
constexpr unsigned dwarf_stack_pointer = 7;
constexpr unsigned dwarf_frame_pointer = 6;
#endif

/// Nothing for any expression but a register or the frame, plus an offset.
std::optional<UnwindRule::Address> address_in(std::span<const Dwarf_Op> operations) {
    std::optional<UnwindRule::Address> address;
    for (const Dwarf_Op& step : operations) {
        const bool is_long_form = step.atom == DW_OP_bregx;
        const Dwarf_Word from = is_long_form ? step.number : Dwarf_Word{step.atom} - DW_OP_breg0;
        if (step.atom == DW_OP_call_frame_cfa)
            address = UnwindRule::Address{};
        else if (step.atom == DW_OP_plus_uconst && address)
            address->offset += static_cast<std::int64_t>(step.number);
        else if (from == dwarf_stack_pointer || from == dwarf_frame_pointer)
            address = {from == dwarf_stack_pointer ? UnwindRule::Base::stack_pointer : UnwindRule::Base::frame_pointer,
                       static_cast<std::int64_t>(is_long_form ? step.number2 : step.number)};
        else
            return std::nullopt;
    }
    return address;
}

std::optional<UnwindRule> rule_in(Dwarf_Frame* frame) {
    UnwindRule rule;
    const int return_register = dwarf_frame_info(frame, nullptr, nullptr, &rule.ends_signal);
    std::array<Dwarf_Op, 3> room{};
    Dwarf_Op* operations = nullptr;
    std::size_t count = 0;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0) return std::nullopt;
    rule.is_frame_stored = operations[count - 1].atom == DW_OP_deref;
    const auto address = address_in({operations, count - (rule.is_frame_stored ? 1 : 0)});
    if (!address) return std::nullopt;
    rule.frame = *address;
    if (dwarf_frame_register(frame, dwarf_frame_pointer, room.data(), &operations, &count) == 0)
        rule.frame_pointer = address_in({operations, count});
    if (dwarf_frame_register(frame, return_register, room.data(), &operations, &count) != 0) return std::nullopt;
    // With no operations, a null pointer means "unchanged" and any other "undefined".
    rule.is_outermost = count == 0 && operations != nullptr;
    rule.return_address = address_in({operations, count});
    return rule.return_address || count == 0 ? std::optional{rule} : std::nullopt;
}

using ElfPointer = std::unique_ptr<Elf, int (*)(Elf*)>;

class ElfUnwindTable : public UnwindTable {
public:
    explicit ElfUnwindTable(ElfPointer elf) : elf_{std::move(elf)} {
        const void* id = nullptr;
        if (const ssize_t bytes = dwelf_elf_gnu_build_id(elf_.get(), &id); bytes > 0)
            build_id_.assign(static_cast<const char*>(id), static_cast<std::size_t>(bytes));
        GElf_Phdr header;
        for (int i = 0; gelf_getphdr(elf_.get(), i, &header) != nullptr; ++i)
            if (header.p_type == PT_LOAD) segments_.push_back(header);
        elf_cntl(elf_.get(), ELF_C_FDDONE);
    }

    [[nodiscard]] std::string build_id() const override { return build_id_; }

    [[nodiscard]] const UnwindRule* rule_at(std::uint64_t file_offset) override {
        const auto [rule, is_new] = rules_.try_emplace(file_offset);
        if (is_new) rule->second = read_rule(file_offset);
        return rule->second ? &*rule->second : nullptr;
    }

private:
    [[nodiscard]] std::optional<UnwindRule> read_rule(std::uint64_t file_offset) const {
        for (const GElf_Phdr& segment : segments_) {
            Dwarf_Frame* frame = nullptr;
            if (file_offset - segment.p_offset >= segment.p_filesz ||
                dwarf_cfi_addrframe(cfi_.get(), segment.p_vaddr + (file_offset - segment.p_offset), &frame) != 0)
                continue;
            const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner{frame, std::free};
            return rule_in(frame);
        }
        return std::nullopt;
    }

    ElfPointer elf_;
    std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> cfi_{dwarf_getcfi_elf(elf_.get()), dwarf_cfi_end};
    std::string build_id_;
    std::vector<GElf_Phdr> segments_;
    std::unordered_map<std::uint64_t, std::optional<UnwindRule>> rules_;
};

}  // namespace

void countersign_read_unwind_table(int descriptor, std::unique_ptr<UnwindTable>& table) {
    elf_version(EV_CURRENT);
    // Not mapped: a file that is cut short would raise SIGBUS.
    ElfPointer elf{elf_begin(descriptor, ELF_C_READ, nullptr), elf_end};
    if (elf_kind(elf.get()) == ELF_K_ELF) table = std::make_unique<ElfUnwindTable>(std::move(elf));
}

}  // namespace countersign::perf
