#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace countersign {

struct TypeMember {
    /// As the source would reach it, such as "position.x". An array, a union or a library's class is one member.
    std::string name;
    std::uint64_t offset = 0;
    /// 0 for a flexible array, which takes the rest of its block.
    std::uint64_t bytes = 0;
    /// It points to the type that it is a member of.
    bool is_link = false;
};

/// What a variable or a heap block holds: a header, and then one or more elements, each perhaps inside a node.
struct ElementType {
    /// The user's, with its scopes.
    std::string name;
    std::uint64_t bytes = 0;
    /// In order of offset, without overlaps. None for a number or a pointer.
    std::vector<TypeMember> members;
    /// Before the first element or node, as `new[]`'s count.
    std::uint64_t header_bytes = 0;

    /// What wraps each element in a node of its own, such as "std::map" or "std::shared_ptr"; otherwise empty.
    std::string container;
    /// Of such a node, and of the element within it.
    std::uint64_t node_bytes = 0;
    std::uint64_t offset_in_node = 0;

    /// It only serves other blocks, as a hash table's buckets and a string's characters do.
    bool is_auxiliary = false;
};

/// By object of a profile.
using ObjectTypes = std::vector<std::shared_ptr<const ElementType>>;

}  // namespace countersign
