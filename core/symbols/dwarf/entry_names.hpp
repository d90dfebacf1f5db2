#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace countersign {

/// The entry that first describes what `die` copies or defines.
[[nodiscard]] Dwarf_Die declaration_of(Dwarf_Die die);
/// From its mangled name if it has one, and otherwise without its scopes. Empty if it has no name.
[[nodiscard]] std::string plain_name_of(Dwarf_Die die);

/// Names functions from their debug information.
///
/// gcc gives no symbol for what other files cannot call, such as a lambda or a method in an anonymous namespace. Its
/// own name, "operator()" or "size", would make many functions one, so the scopes around it are put in front.
class EntryNames {
public:
    [[nodiscard]] std::string of_function(Dwarf_Die die) { return with_scopes(die, 0); }
    /// libdw's own search reads the whole unit each time.
    [[nodiscard]] std::optional<Dwarf_Die> scope_of(Dwarf_Die die);

private:
    std::string with_scopes(Dwarf_Die die, int depth);
    std::string of_unnamed(Dwarf_Die die, Dwarf_Die scope);
    bool is_lambda(Dwarf_Die die);
    /// Its children and those of its blocks, in the order of their addresses.
    const std::vector<Dwarf_Die>& members_of(Dwarf_Die scope);

    std::unordered_map<const void*, std::vector<Dwarf_Die>> members_;
};

}  // namespace countersign
