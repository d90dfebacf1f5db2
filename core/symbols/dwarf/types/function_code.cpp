#include "function_code.hpp"

#include "symbols/dwarf/attributes.hpp"

#include <algorithm>
#include <cstdlib>

namespace countersign {

FunctionCode::FunctionCode(const ElfFile& elf, const Architecture& architecture, Dwarf_Die function)
    : architecture_{architecture}, frame_rules_{elf.frame_rules()} {
    constexpr std::uint64_t most_code_bytes = 1U << 20U;
    std::vector<AddressRange> ranges = ranges_of(function);
    std::ranges::sort(ranges, {}, &AddressRange::low);
    std::uint64_t bytes = 0;
    for (const auto& [low, high] : ranges) {
        if (high - low > most_code_bytes - bytes) break;
        bytes += high - low;
        std::ranges::move(architecture.decode(elf.bytes_at(low, high - low), low), std::back_inserter(instructions_));
    }
    for (std::size_t number = 0; number < instructions_.size(); ++number)
        if (const auto target = target_of(number)) jumps_to_[*target].push_back(number);
}

std::optional<std::size_t> FunctionCode::number_at(std::uint64_t address) const {
    const auto found = std::ranges::upper_bound(instructions_, address, {}, &Instruction::end);
    if (found == instructions_.end() || found->address > address) return std::nullopt;
    return static_cast<std::size_t>(found - instructions_.begin());
}

std::optional<std::size_t> FunctionCode::following(std::size_t number) const {
    if (number + 1 == instructions_.size() || instructions_[number + 1].address != instructions_[number].end)
        return std::nullopt;
    return number + 1;
}

std::optional<std::size_t> FunctionCode::target_of(std::size_t number) const {
    const Instruction& jump = instructions_[number];
    return jump.flow == Instruction::Flow::call || jump.target == 0 ? std::nullopt : number_at(jump.target);
}

std::optional<std::size_t> FunctionCode::reached_next(std::size_t number) const {
    using enum Instruction::Flow;
    const Instruction::Flow flow = instructions_[number].flow;
    if (flow == jump || flow == leave || flow == stop) return std::nullopt;
    if (flow == call)
        for (auto after = following(number); after; after = following(*after)) {
            if (is_label(*after)) return std::nullopt;
            if (!instructions_[*after].is_padding) break;
        }
    return following(number);
}

std::vector<std::size_t> FunctionCode::predecessors(std::size_t number) const {
    std::vector<std::size_t> all;
    if (number > 0 && reached_next(number - 1)) all.push_back(number - 1);
    if (is_label(number)) std::ranges::copy(jumps_to_.at(number), std::back_inserter(all));
    return all;
}

FunctionCode::FrameRule FunctionCode::frame_rule(std::size_t number) const {
    const auto [rule, is_new] = known_rules_.try_emplace(number);
    Dwarf_Frame* frame = nullptr;
    if (!is_new || dwarf_cfi_addrframe(frame_rules_, instructions_[number].address, &frame) != 0) return rule->second;
    const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner{frame, std::free};
    Dwarf_Op* operations = nullptr;
    std::size_t count = 0;
    if (dwarf_frame_cfa(frame, &operations, &count) == 0 && count == 1 && operations->atom == DW_OP_bregx)
        rule->second = {static_cast<Register>(operations->number), static_cast<std::int32_t>(operations->number2)};
    return rule->second;
}

std::optional<Location> FunctionCode::frame_location(Register base, std::int64_t offset, std::size_t number) const {
    if (base != architecture_.stack_pointer && base != architecture_.frame_pointer) return std::nullopt;
    if (const FrameRule rule = frame_rule(number); rule.base == base) return frame_address + offset - rule.offset;
    // A frame that has been aligned is reached from the stack pointer, at no fixed distance from its address.
    if (base == architecture_.stack_pointer) return 2 * frame_address + offset;
    return std::nullopt;
}

std::optional<Location> FunctionCode::location_of(const Operand& operand, std::size_t number) const {
    if (operand.base == no_register || operand.index != no_register) return std::nullopt;
    return operand.is_memory ? frame_location(operand.base, operand.offset, number) : operand.base;
}

}  // namespace countersign
