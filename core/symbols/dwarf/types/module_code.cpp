#include "module_code.hpp"

namespace countersign {

ModuleCode::ModuleCode(std::unique_ptr<const ElfFile> elf)
    : elf_{std::move(elf)}, architecture_{architecture_of(elf_->machine())}, index_{elf_->dwarf()} {}

const Function* ModuleCode::function_at(std::uint64_t address) {
    const std::optional<Dwarf_Die> entry = architecture_ != nullptr ? index_.function_at(address) : std::nullopt;
    if (!entry) return nullptr;
    if (const auto known = functions_.find(entry->addr); known != functions_.end()) return &known->second;
    Function function{{*elf_, *architecture_, *entry}, {*entry, types_, false}};
    return &functions_.emplace(entry->addr, std::move(function)).first->second;
}

const Variables& ModuleCode::parameters_of(Dwarf_Die function) {
    return parameters_.try_emplace(function.addr, function, types_, true).first->second;
}

Callee ModuleCode::callee_of(const Instruction& call) {
    constexpr std::uint64_t stub_bytes = 16;
    if (call.target == 0) return {};
    if (elf_->is_stub(call.target))
        for (const Instruction& each : architecture_->decode(elf_->bytes_at(call.target, stub_bytes), call.target))
            if (each.flow == Instruction::Flow::jump) return {.symbol = import_at(each.target)};
    const ElfSymbol* const symbol = elf_->symbol_at(call.target);
    if (symbol == nullptr) return {.symbol = import_at(call.target)};
    return {symbol->name, index_.function_at(call.target)};
}

bool ModuleCode::may_be_merged(Dwarf_Die function) {
    const Type* const own = pointee_of(types_.type_of(function));
    return own != nullptr && std::ranges::any_of(index_.vanished_beside(function), [&](const Dwarf_Die& twin) {
               const Type* const other = pointee_of(types_.type_of(twin));
               return other != nullptr && other->bytes == own->bytes && other->name != own->name;
           });
}

std::string_view ModuleCode::import_at(std::uint64_t address) {
    if (!imports_) imports_ = elf_->imports();
    const auto found = imports_->find(address);
    return found != imports_->end() ? found->second : std::string_view{};
}

TypedPlace ModuleCode::global_at(std::uint64_t address) {
    const ElfSymbol* const symbol = elf_->symbol_at(address);
    const std::optional<Dwarf_Die> variable = symbol != nullptr ? index_.variable_at(symbol->address) : std::nullopt;
    const Type* const type = variable ? types_.type_of(*variable) : nullptr;
    // The compiler may have split or shrunk it.
    if (type == nullptr || type->bytes != symbol->size_bytes) return {};
    return {type, static_cast<std::int64_t>(address - symbol->address)};
}

}  // namespace countersign
