#include "members.hpp"

#include <algorithm>
#include <cctype>

namespace countersign {
namespace {

/// A type with more parts than this gets no members.
constexpr std::size_t most_parts_flattened = 4096;

bool is_flattened(const Type& type) {
    return type.kind == Type::Kind::record && (!type.is_of_library || type.name.starts_with("std::pair<"));
}

bool is_empty_class(const Type& type) {
    return type.kind == Type::Kind::record && type.bytes <= 1 &&
           (type.parts.empty() || is_empty_class(*type.parts.back().type));
}

std::string name_of_part(const Part& part) {
    if (part.name.starts_with("_vptr")) return "(vtable pointer)";
    // Rust's tuples.
    if (part.name.size() == 3 && part.name.starts_with("__") && std::isdigit(part.name[2]) != 0) return {part.name[2]};
    if (!part.name.empty()) return part.name;
    if (part.type->kind != Type::Kind::overlay) return '(' + part.type->name + ')';
    std::string names;
    for (const Part& each : part.type->parts)
        if (!each.name.empty()) names += (names.empty() ? "" : "|") + each.name;
    return names.empty() ? "(union)" : names;
}

class Flattener {
public:
    explicit Flattener(const Type& whole) : whole_{whole} {}

    std::vector<TypeMember> members() {
        add_parts(whole_, "", 0);
        if (visited_ > most_parts_flattened) return {};
        std::ranges::stable_sort(members_, {}, &TypeMember::offset);
        std::vector<TypeMember> apart;
        for (TypeMember& member : members_) {
            if (member.offset + member.bytes > whole_.bytes) continue;
            if (apart.empty() || member.offset >= apart.back().offset + apart.back().bytes) {
                apart.push_back(std::move(member));
                continue;
            }
            TypeMember& shared = apart.back();
            shared.name += '|' + member.name;
            shared.bytes = std::max(shared.bytes, member.offset + member.bytes - shared.offset);
            shared.is_link = false;
        }
        // Only the last may be flexible; others of no length are mere markers.
        std::erase_if(apart, [last = apart.empty() ? "" : apart.back().name](const TypeMember& member) {
            return member.bytes == 0 && member.name != last;
        });
        return apart;
    }

private:
    void add_parts(const Type& type, const std::string& prefix, std::uint64_t start) {
        for (const Part& part : type.parts) {
            if (++visited_ > most_parts_flattened) return;
            const Type& of = *part.type;
            if (of.bytes == 1 && is_empty_class(of)) continue;
            if (is_flattened(of) && !of.parts.empty())
                add_parts(of, part.name.empty() ? prefix : prefix + name_of_part(part) + '.', start + part.offset);
            else if (part.bytes != 0 || of.kind == Type::Kind::array)
                members_.push_back({.name = prefix + name_of_part(part),
                                    .offset = start + part.offset,
                                    .bytes = part.bytes,
                                    .is_link = pointee_of(&of) != nullptr && is_same(*pointee_of(&of), whole_)});
        }
    }

    const Type& whole_;
    std::vector<TypeMember> members_;
    std::size_t visited_ = 0;
};

}  // namespace

ElementType described(const Type& type) {
    ElementType element{.name = type.alias.empty() ? type.name : type.alias, .bytes = type.bytes};
    if (is_flattened(type)) element.members = Flattener{type}.members();
    return element;
}

}  // namespace countersign
