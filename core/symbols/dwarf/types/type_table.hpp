#pragma once

#include "debug_index.hpp"
#include "type.hpp"

#include <deque>

namespace countersign {

/// Reads each of a module's types once. Null stands for `void`, and for what is not data or cannot be read.
class TypeTable {
public:
    explicit TypeTable(DebugIndex& index) : index_{index} {}

    /// Of a variable or a member, or what a function returns, or what a pointer points to.
    [[nodiscard]] const Type* type_of(Dwarf_Die entry) { return type_of(entry, 0); }
    /// The first type among a template's arguments, or the one for the parameter `name`.
    [[nodiscard]] const Type* template_argument(Dwarf_Die entry, std::string_view name = {});
    /// The class that the demangler calls `name`.
    [[nodiscard]] const Type* class_named(const std::string& name);
    /// With the namespaces and classes around it.
    [[nodiscard]] std::string scoped_name(Dwarf_Die entry) { return scoped_name(entry, 0); }

    /// The class or namespace that declares it.
    [[nodiscard]] std::optional<Dwarf_Die> scope_of(Dwarf_Die entry);

private:
    const Type* type_of(Dwarf_Die entry, int depth);
    Type read(Dwarf_Die die, int depth);
    void read_array(Type& type, int depth);
    void read_class(Type& type, int depth);
    std::optional<Part> read_part(Dwarf_Die die, int depth);
    std::optional<Dwarf_Die> definition_named(const char* own_name, const std::string& name);
    std::string scoped_name(Dwarf_Die entry, int depth);
    std::string name_of_type(Dwarf_Die entry, int depth);

    DebugIndex& index_;
    EntryNames names_;
    /// By the entry that was referred to, which may be an alias.
    std::unordered_map<const void*, const Type*> known_;
    std::deque<Type> types_;
};

}  // namespace countersign
