#include "debug_index.hpp"

#include "symbols/dwarf/attributes.hpp"

#include <algorithm>
#include <utility>

namespace countersign {
namespace {

bool has_vanished(Dwarf_Die function) {
    return std::ranges::none_of(
        std::initializer_list<unsigned>{DW_AT_low_pc, DW_AT_ranges, DW_AT_declaration, DW_AT_inline},
        [&](unsigned name) { return dwarf_hasattr(&function, name) != 0; });
}

}  // namespace

DebugIndex::DebugIndex(Dwarf* dwarf) {
    Dwarf_CU* unit = nullptr;
    std::uint8_t type = 0;
    Dwarf_Die die;
    Dwarf_Die split;
    while (dwarf != nullptr && dwarf_get_units(dwarf, unit, &unit, nullptr, &type, &die, &split) == 0) {
        if (type == 0) continue;  // Of a version that libdw does not know.
        units_.push_back(type == DW_UT_skeleton && split.addr != nullptr ? split : die);
        add_ranges(die, units_.back(), unit_ranges_);
    }
}

void DebugIndex::add_ranges(Dwarf_Die with_ranges, Dwarf_Die die, CodeRanges& ranges) {
    for (const auto& [low, high] : ranges_of(with_ranges)) ranges.try_emplace(low, CodeRange{high, die});
}

std::optional<Dwarf_Die> DebugIndex::find(const CodeRanges& ranges, std::uint64_t address) {
    auto range = ranges.upper_bound(address);
    if (range == ranges.begin()) return std::nullopt;
    --range;
    return address < range->second.end ? std::optional{range->second.die} : std::nullopt;
}

std::optional<Dwarf_Die> DebugIndex::function_at(std::uint64_t address) {
    const std::optional<Dwarf_Die> unit = find(unit_ranges_, address);
    if (!unit) return std::nullopt;
    const auto [functions, is_new] = code_within_.try_emplace(unit->addr);
    if (is_new) add_functions(*unit, functions->second, 0);
    return find(functions->second, address);
}

void DebugIndex::add_functions(Dwarf_Die parent, CodeRanges& functions, int depth) {
    if (depth > deepest_dwarf_nesting) return;
    for (Dwarf_Die& die : children_of(parent)) {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram) add_ranges(die, die, functions);
        if (tag == DW_TAG_subprogram && has_vanished(die)) vanished_[die.cu].push_back(die);
        if (tag == DW_TAG_variable)
            if (const std::uint64_t address = static_address(&die)) variables_.try_emplace(address, die);
        if (tag != DW_TAG_inlined_subroutine) add_functions(die, functions, depth + 1);
    }
}

const std::vector<Dwarf_Die>& DebugIndex::scopes_at(std::uint64_t address) {
    const auto [known, is_new] = scopes_.try_emplace(address);
    std::vector<Dwarf_Die>& scopes = known->second;
    if (!is_new) return scopes;
    for (std::optional<Dwarf_Die> scope = function_at(address); scope;) {
        scopes.push_back(*scope);
        const auto [calls, is_unread] = code_within_.try_emplace(scope->addr);
        if (is_unread) add_inlined_calls(*scope, calls->second, 0);
        scope = find(calls->second, address);
    }
    std::ranges::reverse(scopes);
    return scopes;
}

void DebugIndex::add_inlined_calls(Dwarf_Die parent, CodeRanges& calls, int depth) {
    if (depth > deepest_dwarf_nesting) return;
    for (Dwarf_Die& die : children_of(parent)) {
        if (dwarf_tag(&die) == DW_TAG_inlined_subroutine) add_ranges(die, die, calls);
        if (dwarf_tag(&die) == DW_TAG_lexical_block) add_inlined_calls(die, calls, depth + 1);
    }
}

std::optional<Dwarf_Die> DebugIndex::variable_at(std::uint64_t address) {
    if (!variables_.contains(address)) read_definitions();
    const auto variable = variables_.find(address);
    return variable != variables_.end() ? std::optional{variable->second} : std::nullopt;
}

const std::vector<Dwarf_Die>& DebugIndex::classes_named(std::string_view name) {
    static const std::vector<Dwarf_Die> none;
    read_definitions();
    const auto found = classes_.find(name);
    return found != classes_.end() ? found->second : none;
}

void DebugIndex::read_definitions() {
    if (std::exchange(has_definitions_, true)) return;
    for (const Dwarf_Die& unit : units_) add_definitions(unit, 0);
}

void DebugIndex::add_definitions(Dwarf_Die parent, int depth) {
    if (depth > deepest_dwarf_nesting) return;
    for (Dwarf_Die& die : children_of(parent)) {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_variable)
            if (const std::uint64_t address = static_address(&die)) variables_.try_emplace(address, die);
        if (is_class_tag(tag) && dwarf_hasattr(&die, DW_AT_byte_size) != 0)
            if (const char* name = dwarf_diename(&die)) classes_[name].push_back(die);
        if (tag == DW_TAG_namespace || is_class_tag(tag)) add_definitions(die, depth + 1);
    }
}

}  // namespace countersign
