#include "type_table.hpp"

#include "symbols/dwarf/attributes.hpp"
#include "symbols/dwarf/library_code.hpp"

#include <algorithm>
#include <array>

namespace countersign {
namespace {

/// Far beyond real programs.
constexpr int deepest_type = 64;
constexpr std::uint64_t largest_type_bytes = std::uint64_t{1} << 48U;
constexpr std::uint64_t pointer_bytes = 8;

/// With -fdebug-types-section, a stub stands for the type.
Dwarf_Die behind_stub(Dwarf_Die die) { return referred_entry(die, DW_AT_signature).value_or(die); }

struct PeeledType {
    /// Nothing for `void`.
    std::optional<Dwarf_Die> type;
    std::vector<Dwarf_Die> typedefs;
};

PeeledType peeled_type_of(Dwarf_Die entry) {
    PeeledType peeled;
    for (int step = 0; step < deepest_type; ++step) {
        const std::optional<Dwarf_Die> next = referred_entry(entry, DW_AT_type);
        if (!next) break;
        entry = behind_stub(*next);
        const int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_typedef)
            peeled.typedefs.push_back(entry);
        else if (tag != DW_TAG_const_type && tag != DW_TAG_volatile_type && tag != DW_TAG_restrict_type &&
                 tag != DW_TAG_atomic_type)
            return {entry, peeled.typedefs};
    }
    return peeled;
}

bool is_pointer_tag(int tag) {
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type;
}

/// gcc spells numbers as no source does, and both compilers show libstdc++'s inner namespace.
std::string as_in_source(std::string name) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 9> spellings{
        {{"long long unsigned int", "unsigned long long"},
         {"long unsigned int", "unsigned long"},
         {"short unsigned int", "unsigned short"},
         {"long int", "long"},
         {"short int", "short"},
         {"__cxx11::", ""},
         {"basic_string<char, std::char_traits<char>, std::allocator<char> >", "string"},
         {" *", "*"},
         {" >", ">"}}};
    for (const auto& [from, to] : spellings)
        for (std::size_t at = 0; (at = name.find(from, at)) != std::string::npos;) name.replace(at, from.size(), to);
    // A map's key that is a number.
    for (std::size_t at = 0; (at = name.find(" const,", at)) != std::string::npos; ++at)
        if (const std::size_t start = name.find_last_of("<>*,", at); start != std::string::npos && name[start] == '<')
            name.erase(at, std::string_view{" const"}.size()).insert(start + 1, "const ");
    return name;
}

/// 0 if it is not fixed.
std::uint64_t length_of(Dwarf_Die dimension) {
    Dwarf_Attribute attribute;
    Dwarf_Word bound = 0;
    if (dwarf_formudata(dwarf_attr(&dimension, DW_AT_upper_bound, &attribute), &bound) == 0) return bound + 1;
    return number_attribute(&dimension, DW_AT_count);
}

bool is_declared_by_library(Dwarf_Die die, std::string_view name) {
    const char* file = file_attribute(&die, DW_AT_decl_file);
    return name.starts_with("std::") || name.starts_with("core::") || name.starts_with("alloc::") ||
           (file != nullptr && is_library_source(file));
}

}  // namespace

const Type* TypeTable::type_of(Dwarf_Die entry, int depth) {
    const std::optional<Dwarf_Die> referred = referred_entry(entry, DW_AT_type);
    if (!referred || depth > deepest_type) return nullptr;
    // It stays null while it is read, so a type that holds itself ends there.
    if (const auto [known, is_new] = known_.try_emplace(referred->addr); !is_new) return known->second;
    PeeledType peeled = peeled_type_of(entry);
    if (!peeled.type || dwarf_tag(&*peeled.type) == DW_TAG_subroutine_type) return nullptr;

    Type type = read(*peeled.type, depth);
    if (type.bytes > largest_type_bytes || (type.kind == Type::Kind::array && type.element == nullptr)) return nullptr;
    type.name = name_of_type(entry, 0);
    if (dwarf_tag(&type.entry) == DW_TAG_base_type)
        for (Dwarf_Die& alias : peeled.typedefs)
            // Those in a class, such as `value_type`, say nothing.
            if (std::string name = scoped_name(alias); type.alias.empty() && name.find("::") == std::string::npos)
                type.alias = std::move(name);
    if (type.name == "std::byte") type.kind = Type::Kind::byte;
    // clang leaves its definition to libstdc++.
    if (type.name == "std::string" && type.bytes == 0 && scoped_name(type.entry).find("__cxx11") != std::string::npos) {
        type.bytes = 4 * pointer_bytes;
        type.alignment = pointer_bytes;
    }
    return known_[referred->addr] = &types_.emplace_back(std::move(type));
}

Type TypeTable::read(Dwarf_Die die, int depth) {
    const int tag = dwarf_tag(&die);
    if (is_class_tag(tag) && dwarf_hasattr(&die, DW_AT_byte_size) == 0)
        die = definition_named(dwarf_diename(&die), as_in_source(scoped_name(die))).value_or(die);
    Type type{.bytes = number_attribute(&die, DW_AT_byte_size), .entry = die, .table = this};
    const Dwarf_Word encoding = number_attribute(&die, DW_AT_encoding);
    if (is_pointer_tag(tag)) {
        type.kind = Type::Kind::pointer;
        type.bytes = type.alignment = pointer_bytes;
    } else if (tag == DW_TAG_array_type) {
        read_array(type, depth);
    } else if (is_class_tag(tag)) {
        read_class(type, depth);
    } else {
        if (tag == DW_TAG_base_type && type.bytes == 1 && encoding != DW_ATE_boolean) type.kind = Type::Kind::byte;
        type.alignment = std::max<std::uint64_t>(encoding == DW_ATE_complex_float ? type.bytes / 2 : type.bytes, 1);
    }
    type.alignment = std::max(type.alignment, number_attribute(&die, DW_AT_alignment));
    return type;
}

void TypeTable::read_array(Type& type, int depth) {
    type.kind = Type::Kind::array;
    const Type* const row = type_of(type.entry, depth + 1);
    if (row == nullptr) return;
    type.element = without_arrays(row);
    type.alignment = row->alignment;
    type.bytes = row->bytes;
    for (const Dwarf_Die& dimension : children_of(type.entry))
        if (__builtin_mul_overflow(type.bytes, length_of(dimension), &type.bytes)) type.bytes = 0;
}

void TypeTable::read_class(Type& type, int depth) {
    type.kind = dwarf_tag(&type.entry) == DW_TAG_union_type ? Type::Kind::overlay : Type::Kind::record;
    type.is_of_library = is_declared_by_library(type.entry, scoped_name(type.entry));
    type.has_vtable = dwarf_hasattr(&type.entry, DW_AT_containing_type) != 0;
    for (Dwarf_Die& die : children_of(type.entry)) {
        if (dwarf_tag(&die) == DW_TAG_variant_part) type.kind = Type::Kind::overlay;
        std::optional<Part> part = read_part(die, depth);
        if (!part || part->offset > type.bytes) continue;
        type.has_vtable |= part->name.starts_with("_vptr") || (part->name.empty() && part->type->has_vtable);
        type.alignment = std::max({type.alignment, part->type->alignment, number_attribute(&die, DW_AT_alignment)});
        type.parts.push_back(std::move(*part));
    }
    std::ranges::stable_sort(type.parts, {}, &Part::offset);
    // A class that is only declared reaches to the next member.
    for (std::size_t i = 0; i < type.parts.size(); ++i)
        if (Part& part = type.parts[i]; part.type->kind == Type::Kind::record && part.bytes == 0)
            part.bytes = (i + 1 < type.parts.size() ? type.parts[i + 1].offset : type.bytes) - part.offset;
    // It is packed.
    while (type.alignment > 1 && type.bytes % type.alignment != 0) type.alignment /= 2;
}

std::optional<Part> TypeTable::read_part(Dwarf_Die die, int depth) {
    const int tag = dwarf_tag(&die);
    const bool is_static = dwarf_hasattr(&die, DW_AT_declaration) != 0;
    // A virtual base has no fixed offset.
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || is_static ||
        number_attribute(&die, DW_AT_virtuality) != 0)
        return std::nullopt;
    const Type* const type = type_of(die, depth + 1);
    if (type == nullptr) return std::nullopt;
    const char* name = dwarf_diename(&die);
    Part part{name != nullptr ? name : "", type, number_attribute(&die, DW_AT_data_member_location), type->bytes};
    if (const std::uint64_t bits = number_attribute(&die, DW_AT_bit_size)) {
        std::uint64_t first_bit = 8 * part.offset + number_attribute(&die, DW_AT_data_bit_offset);
        // The older form counts from the top of the word.
        if (dwarf_hasattr(&die, DW_AT_bit_offset) != 0)
            first_bit += 8 * type->bytes - number_attribute(&die, DW_AT_bit_offset) - bits;
        part.offset = first_bit / 8;
        part.bytes = (first_bit % 8 + bits + 7) / 8;
    }
    return part;
}

std::optional<Dwarf_Die> TypeTable::definition_named(const char* own_name, const std::string& name) {
    std::optional<Dwarf_Die> found;
    for (Dwarf_Die die : index_.classes_named(own_name != nullptr ? own_name : "")) {
        const auto agrees = [&](unsigned of) { return number_attribute(&*found, of) == number_attribute(&die, of); };
        if (found && agrees(DW_AT_byte_size) && agrees(DW_AT_decl_line)) continue;
        if (as_in_source(scoped_name(die)) != name) continue;
        // Two files of C may each have a `struct node` of their own.
        if (found) return std::nullopt;
        found = die;
    }
    return found;
}

const Type* TypeTable::class_named(const std::string& name) {
    const std::size_t scope = name.rfind("::", name.find('<'));
    const std::string own_name = name.substr(scope == std::string::npos ? 0 : scope + 2);
    const std::optional<Dwarf_Die> die = definition_named(own_name.c_str(), as_in_source(name));
    if (!die) return nullptr;
    if (const auto known = known_.find(die->addr); known != known_.end()) return known->second;
    Type type = read(*die, 0);
    type.name = as_in_source(name);
    return known_[die->addr] = &types_.emplace_back(std::move(type));
}

const Type* TypeTable::template_argument(Dwarf_Die entry, std::string_view name) {
    // A copy of a function may leave them to its origin, and that to its declaration.
    const Dwarf_Die origin = referred_entry(entry, DW_AT_abstract_origin).value_or(entry);
    for (const Dwarf_Die& each : {entry, origin, declaration_of(entry)})
        for (Dwarf_Die& die : children_of(each))
            if (dwarf_tag(&die) == DW_TAG_template_type_parameter && (name.empty() || own_name_of(die) == name))
                return type_of(die);
    return nullptr;
}

std::optional<Dwarf_Die> TypeTable::scope_of(Dwarf_Die entry) {
    const std::optional<Dwarf_Die> scope = names_.scope_of(declaration_of(entry));
    return scope ? std::optional{behind_stub(*scope)} : std::nullopt;
}

std::string TypeTable::scoped_name(Dwarf_Die entry, int depth) {
    entry = declaration_of(behind_stub(entry));
    std::string name{own_name_of(entry)};
    if (name.empty()) name = dwarf_tag(&entry) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";
    std::optional<Dwarf_Die> scope = depth < deepest_type ? scope_of(entry) : std::nullopt;
    if (!scope || (dwarf_tag(&*scope) != DW_TAG_namespace && !is_class_tag(dwarf_tag(&*scope)))) return name;
    return scoped_name(*scope, depth + 1) + "::" + name;
}

std::string TypeTable::name_of_type(Dwarf_Die entry, int depth) {
    PeeledType peeled = peeled_type_of(entry);
    if (!peeled.type || depth > deepest_type) return "void";
    const int tag = dwarf_tag(&*peeled.type);
    const bool has_name = dwarf_diename(&*peeled.type) != nullptr;
    if (tag == DW_TAG_array_type) return name_of_type(*peeled.type, depth + 1) + "[]";
    if (tag == DW_TAG_subroutine_type) return name_of_type(*peeled.type, depth + 1) + "(...)";
    if (is_pointer_tag(tag) && !has_name) return name_of_type(*peeled.type, depth + 1) + '*';
    return as_in_source(scoped_name(has_name || peeled.typedefs.empty() ? *peeled.type : peeled.typedefs.back()));
}

}  // namespace countersign
