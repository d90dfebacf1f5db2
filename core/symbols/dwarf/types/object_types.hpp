#pragma once

// Finds the element type of each data object, or none: a wrong type is worse than bare offsets.
//
// A global has its variable's type. A heap block is typed by the calls that allocated it, innermost first:
//
// 1. If a standard library's function names the type, as `allocator<T>::allocate` and Rust's `RawVec<T>` do, that is
//    it (library_calls), once a container's node is unwrapped (containers).
// 2. Otherwise the returned pointer is followed through the machine code (block_flow). Each variable that holds it,
//    place that it is stored in (destination), constructor that it is given to and function that returns it makes a
//    claim (claims). While it is returned, the caller is read too, which sees through wrappers.
// 3. A type must agree with all claims, with the blocks' sizes and with the accesses to them (verdict).
//
// Only x86_64.cpp knows an instruction set. On any other, step 2 finds nothing.

#include "module_code.hpp"
#include "symbols/dwarf/symbolizer.hpp"

namespace countersign {

/// What is kept of a module after its addresses have been named.
struct TypedModule {
    /// Null if it could not be read.
    std::unique_ptr<ModuleCode> code;
    /// The entries of its profiled globals, by their first byte.
    std::unordered_map<std::uint64_t, Dwarf_Die> variables;
};

/// `modules` and `names` are by the profile's modules.
[[nodiscard]] ObjectTypes types_of_objects(const Profile& profile, const std::vector<TypedModule>& modules,
                                           const std::vector<ModuleNames>& names);

}  // namespace countersign
