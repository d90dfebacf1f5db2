#include "claims.hpp"

#include "symbols/dwarf/demangle.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace countersign {
namespace {

std::string_view without_arguments(std::string_view name) { return name.substr(0, name.find('<')); }

bool is_raw_pointer(const Type* pointer) {
    const Type* const pointee = pointee_of(pointer);
    return pointer != nullptr && pointer->kind == Type::Kind::pointer &&
           (pointee == nullptr || pointee->kind == Type::Kind::byte);
}

/// It is handed the whole of what it will own.
bool is_smart_pointers(Dwarf_Die function) {
    const std::string_view name = without_arguments(own_name_of(function));
    return name == "unique_ptr" || name == "shared_ptr" || name == "__shared_ptr" || name == "__uniq_ptr_impl";
}

}  // namespace

const Type* pointee_declared_on(std::uint32_t line, std::uint64_t address, ModuleCode& module) {
    const std::vector<Dwarf_Die>& scopes = module.index().scopes_at(address);
    std::vector<const Type*> pointers;
    for (std::optional<Dwarf_Die> block = scopes.empty() ? std::nullopt : std::optional{scopes.front()}; block;)
        for (Dwarf_Die& die : children_of(*std::exchange(block, std::nullopt))) {
            if (dwarf_tag(&die) == DW_TAG_lexical_block && dwarf_haspc(&die, address) == 1) block = die;
            if (dwarf_tag(&die) != DW_TAG_variable || number_attribute(&die, DW_AT_decl_line) != line) continue;
            const Type* const type = module.types().type_of(die);
            if (type != nullptr && (type->kind == Type::Kind::pointer || type->name.starts_with("std::unique_ptr<")))
                pointers.push_back(pointer_at({type}));
        }
    return pointers.size() == 1 ? without_arrays(pointee_of(pointers.front())) : nullptr;
}

ClaimCollector::ClaimCollector(ModuleCode& module, const Instruction& allocation)
    : module_{module}, scopes_{module.index().scopes_at(allocation.address)} {
    const Callee callee = module.callee_of(allocation);
    evidence_.allocator = callee.symbol;
    // It has left the stack if it ended by jumping to the allocator.
    if (callee.entry && !module.may_be_merged(*callee.entry))
        claim(pointee_of(module.types().type_of(*callee.entry)), 0, Claim::Source::owner);
}

Evidence ClaimCollector::take() {
    if (evidence_.is_returned && module_.may_be_merged(scopes_.back())) evidence_.claims.clear();
    return std::move(evidence_);
}

void ClaimCollector::claim(const Type* type, BlockOffset offset, Claim::Source source, bool is_constructed) {
    const Claim made{without_arrays(type), offset, source, is_constructed};
    if (type != nullptr && std::ranges::count(evidence_.claims, made) == 0) evidence_.claims.push_back(made);
}

bool ClaimCollector::encloses_allocation(Dwarf_Die scope) const {
    return std::ranges::count(scopes_, scope.addr, &Dwarf_Die::addr) != 0;
}

const Type* ClaimCollector::class_constructed_by(Dwarf_Die function) {
    for (Dwarf_Die& part : children_of(referred_entry(function, DW_AT_abstract_origin).value_or(function))) {
        if (dwarf_tag(&part) != DW_TAG_formal_parameter) continue;
        const Type* const type = own_name_of(part) == "this" ? pointee_of(module_.types().type_of(part)) : nullptr;
        const bool is_named_alike =
            type != nullptr && without_arguments(own_name_of(type->entry)) == without_arguments(own_name_of(function));
        return is_named_alike ? type : nullptr;
    }
    return nullptr;
}

void ClaimCollector::note_variable(const HeldPointer& held, BlockOffset offset) {
    const Binding& binding = *held.binding;
    if (offset) *offset += held.addend;
    const bool is_owner = encloses_allocation(binding.owner) || is_smart_pointers(binding.owner);
    const bool is_constructed =
        own_name_of(binding.variable) == "this" && class_constructed_by(binding.owner) != nullptr;
    claim(pointee_of(held.pointer), offset, is_owner ? Claim::Source::owner : Claim::Source::callee, is_constructed);
}

void ClaimCollector::note_store(const Type* pointer, BlockOffset offset, std::uint64_t address) {
    const Type* const pointee = pointee_of(pointer);
    claim(pointee, offset, Claim::Source::owner);
    // Any pointer may be passed on as `void*`, but only a cursor points into the block.
    evidence_.is_kept_raw |= is_raw_pointer(pointer) && (pointee != nullptr || offset != 0);
    for (const Dwarf_Die& scope : module_.index().scopes_at(address))
        evidence_.is_kept_raw |= encloses_allocation(scope) && is_raw_pointer(module_.types().type_of(scope)) &&
                                 (pointer == nullptr || is_raw_pointer(pointer));
}

// An inlined constructor's `this` often has no location.
void ClaimCollector::note_write(std::uint64_t address) {
    if (std::exchange(is_written_, true)) return;
    for (const Dwarf_Die& scope : std::views::reverse(module_.index().scopes_at(address)))
        if (!encloses_allocation(scope)) return claim(class_constructed_by(scope), 0, Claim::Source::callee, true);
}

void ClaimCollector::note_first_word(const Operand& value) {
    constexpr std::string_view prefix = "vtable for ";
    const auto address = static_cast<std::uint64_t>(value.offset);
    const ElfSymbol* const symbol = module_.elf().symbol_at(address);
    const std::string_view name = value.is_memory ? module_.import_at(address) : symbol != nullptr ? symbol->name : "";
    const std::string vtable = name.starts_with("_ZTV") ? source_name(name) : "";
    if (!vtable.starts_with(prefix)) return;
    evidence_.vtable_class = vtable.substr(prefix.size());
    claim(module_.types().class_named(evidence_.vtable_class), 0, Claim::Source::owner, true);
}

void ClaimCollector::note_argument(const Callee& callee, std::uint64_t target, Register argument, BlockOffset offset) {
    if (!callee.entry) return;
    if (argument == module_.architecture().arguments.front())
        claim(class_constructed_by(*callee.entry), offset, Claim::Source::callee, true);
    for (const HeldPointer& held : module_.parameters_of(*callee.entry).in_register(argument, target, false))
        note_variable(held, offset);
}

void ClaimCollector::note_return(BlockOffset offset) {
    // A larger struct is returned in memory, and in any other function the register holds a leftover.
    const Type* const result = scopes_.empty() ? nullptr : module_.types().type_of(scopes_.back());
    const Type* const pointer = result != nullptr && result->bytes <= 16 ? pointer_at({result}) : nullptr;
    if (pointer == nullptr || (result != pointer && result->is_of_library)) return;
    claim(pointee_of(pointer), offset, Claim::Source::owner);
    evidence_.is_returned |= offset == 0;
    evidence_.is_kept_raw |= offset != 0 && is_raw_pointer(pointer);
}

}  // namespace countersign
