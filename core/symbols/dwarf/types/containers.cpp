#include "containers.hpp"

#include "members.hpp"
#include "type_table.hpp"

#include <algorithm>
#include <array>

namespace countersign {
namespace {

struct NodeKind {
    std::string_view name;
    /// The member that holds the element, at any depth.
    std::string_view member;
    /// With '*' for "set", "map" and so on.
    std::string_view container;
};

constexpr std::array node_kinds{NodeKind{"std::_List_node<", "_M_storage", "std::list"},
                                NodeKind{"std::_Fwd_list_node<", "_M_storage", "std::forward_list"},
                                NodeKind{"std::_Rb_tree_node<", "_M_storage", "std::*"},
                                NodeKind{"std::__detail::_Hash_node<", "_M_storage", "std::unordered_*"},
                                NodeKind{"std::_Sp_counted_ptr_inplace<", "_M_storage", "std::shared_ptr"},
                                NodeKind{"alloc::rc::RcInner<", "value", "Rc"},
                                NodeKind{"alloc::rc::RcBox<", "value", "Rc"},
                                NodeKind{"alloc::sync::ArcInner<", "data", "Arc"},
                                NodeKind{"alloc::collections::linked_list::Node<", "element", "LinkedList"}};

std::optional<std::uint64_t> offset_of_member(const Type& type, std::string_view name, int depth = 0) {
    constexpr int deepest_member = 3;
    if (const auto part = std::ranges::find(type.parts, name, &Part::name); part != type.parts.end())
        return part->offset;
    for (const Part& part : type.parts)
        if (const auto inner = depth < deepest_member ? offset_of_member(*part.type, name, depth + 1) : std::nullopt)
            return part.offset + *inner;
    return std::nullopt;
}

bool mentions(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

}  // namespace

void ContainerHints::add(std::string_view function) {
    constexpr std::string_view string =
        "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >::";
    // Template arguments may name any other container.
    const std::string_view scope = function.substr(0, function.find('<'));
    has_equal_keys |= scope.ends_with("multimap") || scope.ends_with("multiset") || mentions(function, "_equal<") ||
                      mentions(function, "_equal(");
    is_auxiliary |= mentions(function, "::_M_allocate_map") || scope.ends_with("::basic_string") ||
                    function.starts_with("alloc::string::") || function.starts_with("<alloc::string::");
    is_narrow_string |=
        function.starts_with(string) || (function.starts_with("void ") && function.substr(5).starts_with(string));
}

std::optional<ElementType> described_without_node(const Type& type, const ContainerHints& hints) {
    const auto* const kind =
        std::ranges::find_if(node_kinds, [&](const NodeKind& of) { return type.name.starts_with(of.name); });
    if (kind == node_kinds.end() || type.kind != Type::Kind::record) {
        ElementType plain = described(type);
        plain.is_auxiliary = hints.is_auxiliary || type.name == "std::__detail::_Hash_node_base*" ||
                             type.name.starts_with("std::_Sp_counted_");
        return plain;
    }
    const Type* const value = type.table->template_argument(type.entry);
    const std::optional<std::uint64_t> offset = offset_of_member(type, kind->member);
    if (value == nullptr || value->bytes == 0 || !offset || *offset + value->bytes > type.bytes) return std::nullopt;
    ElementType element = described(*value);
    element.container = kind->container;
    if (element.container.ends_with('*')) {
        element.container.pop_back();
        // Only a map's key is constant. gcc writes that in front of some types, and behind others.
        const bool is_map = value->name.starts_with("std::pair<") &&
                            (value->name.starts_with("std::pair<const ") || mentions(value->name, "const,"));
        element.container += std::string{hints.has_equal_keys ? "multi" : ""} + (is_map ? "map" : "set");
    }
    element.node_bytes = type.bytes;
    element.offset_in_node = *offset;
    return element;
}

const Type* innermost_element(const Type* type) {
    type = without_arrays(type);
    if (type == nullptr || !type->name.starts_with("std::array<") || type->parts.size() != 1) return type;
    return innermost_element(type->parts.front().type);
}

}  // namespace countersign
