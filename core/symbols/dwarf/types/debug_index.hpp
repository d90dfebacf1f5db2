#pragma once

#include "symbols/dwarf/entry_names.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace countersign {

/// Finds a module's functions, variables and classes. Each index is made when it is first needed.
class DebugIndex {
public:
    /// `dwarf` may be null.
    explicit DebugIndex(Dwarf* dwarf);

    [[nodiscard]] std::optional<Dwarf_Die> function_at(std::uint64_t address);
    /// The function at `address` and each that is inlined there, innermost first.
    [[nodiscard]] const std::vector<Dwarf_Die>& scopes_at(std::uint64_t address);
    /// The variable that starts at `address`. A static local is known once `function_at` has looked in its unit.
    [[nodiscard]] std::optional<Dwarf_Die> variable_at(std::uint64_t address);
    /// The definitions of classes that have this name, in any scope.
    [[nodiscard]] const std::vector<Dwarf_Die>& classes_named(std::string_view name);

    /// The functions in the unit of `function` that are defined, but have no code and were not inlined.
    [[nodiscard]] const std::vector<Dwarf_Die>& vanished_beside(Dwarf_Die function) { return vanished_[function.cu]; }

private:
    struct CodeRange {
        std::uint64_t end;
        Dwarf_Die die;
    };
    /// By first address.
    using CodeRanges = std::map<std::uint64_t, CodeRange>;

    static void add_ranges(Dwarf_Die with_ranges, Dwarf_Die die, CodeRanges& ranges);
    static std::optional<Dwarf_Die> find(const CodeRanges& ranges, std::uint64_t address);
    void add_functions(Dwarf_Die parent, CodeRanges& functions, int depth);
    void add_inlined_calls(Dwarf_Die parent, CodeRanges& calls, int depth);
    void add_definitions(Dwarf_Die parent, int depth);
    void read_definitions();

    std::vector<Dwarf_Die> units_;
    CodeRanges unit_ranges_;
    /// The functions of a unit, or the calls that are inlined straight into a function.
    std::unordered_map<const void*, CodeRanges> code_within_;
    std::unordered_map<std::uint64_t, std::vector<Dwarf_Die>> scopes_;
    std::unordered_map<const Dwarf_CU*, std::vector<Dwarf_Die>> vanished_;
    bool has_definitions_ = false;
    std::unordered_map<std::uint64_t, Dwarf_Die> variables_;
    std::unordered_map<std::string_view, std::vector<Dwarf_Die>> classes_;
};

}  // namespace countersign
