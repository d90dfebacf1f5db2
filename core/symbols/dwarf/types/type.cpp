#include "type.hpp"

#include "type_table.hpp"

#include <algorithm>
#include <unordered_set>

namespace countersign {
namespace {

bool is_flexible(const Part& part) { return part.type->kind == Type::Kind::array && part.bytes == 0; }

bool covers(const Part& part, std::uint64_t offset) {
    return offset >= part.offset && (offset - part.offset < part.bytes || is_flexible(part));
}

/// An empty base class or member has a byte that it may share with another.
bool has_data(const Part& part) { return part.type->kind != Type::Kind::record || part.bytes > 1; }

bool holds_anywhere(const Type& whole, const Type& part, std::unordered_set<const Type*>& seen) {
    if (!seen.insert(&whole).second) return false;
    return is_same(whole, part) || std::ranges::any_of(whole.parts, [&](const Part& each) {
               return holds_anywhere(*without_arrays(each.type), part, seen);
           });
}

}  // namespace

const Type* pointee_of(const Type* pointer) {
    return pointer != nullptr && pointer->kind == Type::Kind::pointer ? pointer->table->type_of(pointer->entry)
                                                                      : nullptr;
}

const Type* pointer_at(const TypedPlace& place) {
    const Type* type = without_arrays(place.type);
    if (type == nullptr || type->bytes == 0) return nullptr;
    const auto bytes = static_cast<std::int64_t>(type->bytes);
    const bool has_array = std::ranges::any_of(type->parts, [](const Part& of) { return of.type->element != nullptr; });
    // What lies outside a struct may as well belong to one that extends it.
    const bool repeats = type != place.type || type->kind == Type::Kind::pointer || (place.is_indexed && !has_array);
    if (!repeats && place.offset < 0) return nullptr;
    auto offset = static_cast<std::uint64_t>(repeats ? (place.offset % bytes + bytes) % bytes : place.offset);

    // The compiler may have folded a part of the index into the offset, which then names the array's neighbour.
    bool lacks_array = place.is_indexed && !repeats;
    while (type->kind == Type::Kind::record) {
        const auto part =
            std::ranges::find_if(type->parts, [&](const Part& each) { return covers(each, offset) && has_data(each); });
        if (part == type->parts.end()) return nullptr;
        offset -= part->offset;
        type = without_arrays(part->type);
        if (type == part->type) continue;
        if (type->bytes == 0) return nullptr;
        offset %= type->bytes;
        lacks_array = false;
    }
    return type->kind == Type::Kind::pointer && offset == 0 && !lacks_array ? type : nullptr;
}

bool holds(const Type& whole, const Type& part, std::optional<std::uint64_t> offset) {
    if (!offset) {
        std::unordered_set<const Type*> seen;
        return holds_anywhere(whole, part, seen);
    }
    if (*offset == 0 && is_same(whole, part)) return true;
    // Its members are not described.
    if (whole.is_of_library && whole.parts.empty()) return part.bytes < whole.bytes;
    return std::ranges::any_of(whole.parts, [&](const Part& each) {
        const Type& inner = *without_arrays(each.type);
        if (!covers(each, *offset)) return false;
        // The members of a union are not searched by offset, since nested ones would multiply.
        if (inner.kind == Type::Kind::overlay) return holds(inner, part, std::nullopt);
        return holds(inner, part, (*offset - each.offset) % std::max<std::uint64_t>(inner.bytes, 1));
    });
}

std::optional<Part> flexible_array_of(const Type& type) {
    if (type.kind != Type::Kind::record || type.parts.empty()) return std::nullopt;
    const Part& last = type.parts.back();
    if (is_flexible(last)) return Part{.type = last.type->element, .offset = last.offset};
    std::optional<Part> inner = flexible_array_of(*last.type);
    if (inner) inner->offset += last.offset;
    return inner;
}

}  // namespace countersign
