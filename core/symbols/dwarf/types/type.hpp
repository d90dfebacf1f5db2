#pragma once

#include <elfutils/libdw.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace countersign {

class TypeTable;
struct Type;

/// A member or a base class.
struct Part {
    /// Empty for a base class and an anonymous member.
    std::string name;
    const Type* type = nullptr;
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
};

/// A type without its aliases and qualifiers.
struct Type {
    /// A `byte` is `char` and its like, which may stand for any memory. `overlay` is a union or an enum of Rust's.
    enum class Kind : std::uint8_t { number, byte, pointer, array, record, overlay };

    Kind kind = Kind::number;
    std::string name;
    /// What the source calls a number, such as "uint32_t", if not by its `name`.
    std::string alias;
    /// 0 if that is not known.
    std::uint64_t bytes = 0;
    std::uint64_t alignment = 1;
    /// Of an array of any rank.
    const Type* element = nullptr;
    /// In order of offset.
    std::vector<Part> parts;
    bool has_vtable = false;
    bool is_of_library = false;

    Dwarf_Die entry{};
    TypeTable* table = nullptr;
};

/// A byte of an object, or of an array of such objects.
struct TypedPlace {
    const Type* type = nullptr;
    std::int64_t offset = 0;
    /// An unknown number of some array's elements is still to be added.
    bool is_indexed = false;
};

/// Each unit has its own copy of a type.
[[nodiscard]] inline bool is_same(const Type& left, const Type& right) {
    return left.bytes == right.bytes && left.name == right.name;
}
/// The element of an array, or else the type itself.
[[nodiscard]] inline const Type* without_arrays(const Type* type) {
    return type != nullptr && type->kind == Type::Kind::array ? type->element : type;
}
/// `new[]` puts the count before elements that have a destructor.
[[nodiscard]] inline std::int64_t cookie_bytes_for(const Type& type) {
    return static_cast<std::int64_t>(std::max<std::uint64_t>(8, type.alignment));
}
/// Null for `void*` and for what is no pointer.
[[nodiscard]] const Type* pointee_of(const Type* pointer);
/// The pointer that lies exactly at `place`, or null.
[[nodiscard]] const Type* pointer_at(const TypedPlace& place);
/// Whether `whole` is `part` or holds one, at `offset` or else anywhere.
[[nodiscard]] bool holds(const Type& whole, const Type& part, std::optional<std::uint64_t> offset);
/// Where the array without a length that ends a struct begins, and its element.
[[nodiscard]] std::optional<Part> flexible_array_of(const Type& type);

}  // namespace countersign
