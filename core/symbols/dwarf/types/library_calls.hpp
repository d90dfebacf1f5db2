#pragma once

#include "module_code.hpp"

namespace countersign {

/// What the standard libraries' functions around a call say of the block that it allocates.
struct LibraryCall {
    /// What is allocated: an element, or a container's node.
    const Type* type = nullptr;
    /// It comes from `new`, so there may be a count before it.
    bool is_new = false;
    /// The functions within the one that names the type, or else all, only pass the block on.
    bool is_direct = true;
    bool is_rust = false;
    /// What these functions would allocate through a callee, and whether the next caller may know better still.
    const Type* outer_type = nullptr;
    bool continues_in_caller = false;
};

[[nodiscard]] LibraryCall library_call_at(std::uint64_t address, ModuleCode& module);

}  // namespace countersign
