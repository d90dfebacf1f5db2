#include "entry_names.hpp"

#include "attributes.hpp"
#include "demangle.hpp"

#include <dwarf.h>

#include <algorithm>

namespace countersign {
namespace {

/// Far beyond real programs; a damaged file's references may run in a circle.
constexpr int most_references_followed = 100;

/// Outside modules, Fortran only adds an underscore, which is not worth having.
const char* mangled_name(Dwarf_Die* die) {
    for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name})
        if (const char* name = text_attribute(die, attribute); name != nullptr && *name == '_') return name;
    return nullptr;
}

std::pair<Dwarf_Word, Dwarf_Word> position_of(Dwarf_Die die) {
    return {number_attribute(&die, DW_AT_decl_line), number_attribute(&die, DW_AT_decl_column)};
}

}  // namespace

Dwarf_Die declaration_of(Dwarf_Die die) {
    Dwarf_Attribute attribute;
    for (int step = 0; step < most_references_followed; ++step) {
        Dwarf_Die earlier;
        const bool refers = dwarf_attr(&die, DW_AT_abstract_origin, &attribute) != nullptr ||
                            dwarf_attr(&die, DW_AT_specification, &attribute) != nullptr;
        if (!refers || dwarf_formref_die(&attribute, &earlier) == nullptr) break;
        die = earlier;
    }
    return die;
}

std::string plain_name_of(Dwarf_Die die) {
    if (const char* mangled = mangled_name(&die)) return source_name(mangled);
    const char* name = dwarf_diename(&die);
    return name != nullptr ? name : "";
}

std::string EntryNames::with_scopes(Dwarf_Die die, int depth) {
    std::string name = plain_name_of(die);
    const bool is_whole = mangled_name(&die) != nullptr || dwarf_hasattr_integrate(&die, DW_AT_external) != 0 ||
                          (depth == 0 && name.empty()) || depth == most_references_followed;
    die = declaration_of(die);
    std::optional<Dwarf_Die> scope = is_whole ? std::nullopt : scope_of(die);
    if (!scope) return name;
    if (name.empty()) name = of_unnamed(die, *scope);
    Dwarf_Die unit;
    const bool is_in_unit = scope->addr == dwarf_diecu(&die, &unit, nullptr, nullptr)->addr;
    return is_in_unit ? name : with_scopes(*scope, depth + 1) + "::" + name;
}

std::string EntryNames::of_unnamed(Dwarf_Die die, Dwarf_Die scope) {
    if (dwarf_tag(&die) == DW_TAG_namespace) return "(anonymous namespace)";
    if (!is_lambda(die)) return "{unnamed type}";
    const auto earlier = std::ranges::count_if(
        members_of(scope), [&](Dwarf_Die other) { return is_lambda(other) && position_of(other) < position_of(die); });
    return "{lambda#" + std::to_string(earlier + 1) + '}';
}

bool EntryNames::is_lambda(Dwarf_Die die) {
    return dwarf_tag(&die) == DW_TAG_structure_type && dwarf_diename(&die) == nullptr &&
           std::ranges::any_of(members_of(die), [](Dwarf_Die member) {
               const char* name = dwarf_diename(&member);
               return name != nullptr && std::string_view{name}.starts_with("operator()");
           });
}

std::optional<Dwarf_Die> EntryNames::scope_of(Dwarf_Die die) {
    Dwarf_Die scope;
    if (dwarf_diecu(&die, &scope, nullptr, nullptr) == nullptr) return std::nullopt;
    for (;;) {
        const std::vector<Dwarf_Die>& members = members_of(scope);
        const auto after = std::ranges::upper_bound(members, die.addr, {}, &Dwarf_Die::addr);
        if (after == members.begin()) return std::nullopt;
        if (after[-1].addr == die.addr) return scope;
        scope = after[-1];
    }
}

const std::vector<Dwarf_Die>& EntryNames::members_of(Dwarf_Die scope) {
    const auto [known, is_new] = members_.try_emplace(scope.addr);
    std::vector<Dwarf_Die>& members = known->second;
    if (!is_new) return members;
    for (std::vector blocks{scope}; !blocks.empty();) {
        Dwarf_Die die = blocks.back();
        blocks.pop_back();
        for (int status = dwarf_child(&die, &die); status == 0; status = dwarf_siblingof(&die, &die))
            (dwarf_tag(&die) == DW_TAG_lexical_block ? blocks : members).push_back(die);
    }
    std::ranges::sort(members, {}, &Dwarf_Die::addr);
    return members;
}

}  // namespace countersign
