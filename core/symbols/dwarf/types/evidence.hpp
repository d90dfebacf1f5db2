#pragma once

#include "type.hpp"

namespace countersign {

/// A distance from a block's start; nothing if it is somewhere in the block.
using BlockOffset = std::optional<std::int64_t>;

/// The program treats a place in the block as an object of this type, or as an array of them.
struct Claim {
    enum class Source : std::uint8_t {
        /// A function that is handed the pointer, which may be meant for a first member or a base class.
        callee,
        /// A variable or the result of the code that allocates, or the place where it stores the pointer.
        owner,
        /// The template argument of what allocates.
        library
    };

    const Type* type;
    BlockOffset offset;
    Source source;
    bool is_constructed = false;

    bool operator==(const Claim&) const = default;
};

/// What the code does with a block after the call that allocates it.
struct Evidence {
    std::vector<Claim> claims;
    /// The symbol of the function that was called.
    std::string_view allocator;
    /// The class whose vtable was last stored at the block's start.
    std::string vtable_class;
    /// It is kept as raw memory, as an arena's is, so what is made at its start need not fill it.
    bool is_kept_raw = false;
    /// The function returns the block's start.
    bool is_returned = false;
};

}  // namespace countersign
