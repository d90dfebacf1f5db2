#pragma once

#include <countersign/export.h>
#include <countersign/fields.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace countersign {

/// The misses of a fully associative LRU cache of one size.
struct MissPoint {
    std::uint64_t bytes = 0;
    std::uint64_t misses = 0;

    static constexpr auto fields() {
        return std::tuple{required_field("bytes", &MissPoint::bytes), required_field("misses", &MissPoint::misses)};
    }
};

/// By size. It ends where only first uses miss.
using MissCurve = std::vector<MissPoint>;

/// The misses of the largest cache on the curve that is no larger, or else of its smallest. 0 for an empty curve.
[[nodiscard]] COUNTERSIGN_API double misses_at(const MissCurve& curve, double bytes);
/// The smallest cache that spares nine in ten of the misses that any cache on the curve would. Nothing if most of the
/// misses are first uses.
[[nodiscard]] COUNTERSIGN_API std::optional<std::uint64_t> working_set_bytes(const MissCurve& curve);

/// A member of an object's element type or, without a name, some bytes that were accessed together.
struct ObjectField {
    std::string name;
    std::uint64_t offset = 0;
    /// 0 for a flexible array.
    std::uint64_t bytes = 0;
    std::uint64_t accesses = 0;
    /// It points to the element's own type.
    bool is_link = false;

    static constexpr auto fields() {
        return std::tuple{field("name", &ObjectField::name), required_field("offset", &ObjectField::offset),
                          required_field("bytes", &ObjectField::bytes),
                          required_field("accesses", &ObjectField::accesses), field("link", &ObjectField::is_link)};
    }
};

/// What a container wraps each element in.
struct ContainerNode {
    std::string container;
    std::uint64_t bytes = 0;
    /// Of the element.
    std::uint64_t offset = 0;
    /// To the rest of the node.
    std::uint64_t accesses = 0;

    static constexpr auto fields() {
        return std::tuple{
            required_field("container", &ContainerNode::container), required_field("bytes", &ContainerNode::bytes),
            required_field("offset", &ContainerNode::offset), required_field("accesses", &ContainerNode::accesses)};
    }
};

/// An object's size and shape, and how it is used. What is not known is empty.
struct ObjectLayout {
    /// The most that were live at once, in any one process.
    std::optional<std::uint64_t> bytes;
    /// All that were allocated.
    std::optional<std::uint64_t> blocks;
    std::optional<std::uint64_t> largest_block_bytes;
    /// Of its elements, only if that is certain.
    std::string type;
    /// Most instructions' offsets in its blocks differ by multiples of this.
    std::optional<std::uint64_t> step_bytes;
    /// The type's size, or else that step.
    std::optional<std::uint64_t> element_bytes;
    std::optional<ContainerNode> node;
    /// In order of offset.
    std::vector<ObjectField> element_fields;
    /// Bytes used over bytes fetched into L1.
    std::optional<double> line_use;
    /// Its part of the run's.
    MissCurve miss_curve;

    static constexpr auto fields() {
        return std::tuple{field("bytes", &ObjectLayout::bytes),
                          field("blocks", &ObjectLayout::blocks),
                          field("largest_block_bytes", &ObjectLayout::largest_block_bytes),
                          field("type", &ObjectLayout::type),
                          field("step_bytes", &ObjectLayout::step_bytes),
                          field("element_bytes", &ObjectLayout::element_bytes),
                          field("node", &ObjectLayout::node),
                          field("fields", &ObjectLayout::element_fields),
                          field("line_use", &ObjectLayout::line_use),
                          field("miss_curve", &ObjectLayout::miss_curve)};
    }
};

}  // namespace countersign
