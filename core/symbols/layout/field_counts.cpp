#include "field_counts.hpp"

#include "support/lists.hpp"

#include <cmath>
#include <numeric>

namespace countersign {
namespace {

constexpr std::uint64_t largest_bare_element = 4096;
constexpr std::size_t most_bare_members = 64;

template <class Visit>
void for_each_access(std::span<const ProfiledObject* const> parts, const Visit& visit) {
    for (const ProfiledObject* part : parts)
        for (const ProfiledAccess& access : part->accesses) visit(access);
}

class FieldCounter {
public:
    explicit FieldCounter(const ElementType& type)
        : type_{type},
          is_flexible_{!type.members.empty() && type.members.back().bytes == 0},
          stride_{is_flexible_ ? ~std::uint64_t{0} : std::max(type.bytes, type.node_bytes)},
          counts_(type.members.size()) {}

    void add(const ProfiledAccess& access, bool is_c_library) {
        const auto count = static_cast<double>(access.count);
        if (access.step_bytes % stride_ == 0) return add_at(access.highest_offset, access.bytes, count);
        if (is_c_library && is_sweep(access)) {
            // `memset` may go byte by byte, which would make the largest field the hottest.
            const double elements = count * access.bytes / static_cast<double>(stride_);
            for (double& of_member : counts_) of_member += elements;
            return;
        }
        const std::vector<std::uint64_t> offsets = access.offsets.empty() ? spread_of(access) : access.offsets;
        for (const std::uint64_t offset : offsets)
            add_at(offset, access.bytes, count / static_cast<double>(offsets.size()));
    }

    void fill(ObjectLayout& layout) const {
        const auto whole = [](double count) { return static_cast<std::uint64_t>(std::llround(count)); };
        for (std::size_t i = 0; i < counts_.size(); ++i)
            if (const TypeMember& member = type_.members[i]; !member.name.empty() || whole(counts_[i]) != 0)
                layout.element_fields.push_back(
                    {member.name, member.offset, member.bytes, whole(counts_[i]), member.is_link});
        if (!type_.container.empty())
            layout.node = {type_.container, type_.node_bytes, type_.offset_in_node, whole(links_)};
    }

private:
    /// Enough of its progression to fall on each offset that it may have had.
    [[nodiscard]] std::vector<std::uint64_t> spread_of(const ProfiledAccess& access) const {
        const std::uint64_t steps = std::min({(access.highest_offset - access.lowest_offset) / access.step_bytes + 1,
                                              stride_ / std::gcd(stride_, access.step_bytes), access.count});
        std::vector<std::uint64_t> offsets(std::min(steps, largest_bare_element));
        for (std::size_t i = 0; i < offsets.size(); ++i) offsets[i] = access.lowest_offset + i * access.step_bytes;
        return offsets;
    }

    /// Whether it leaves no large part of the element out.
    [[nodiscard]] bool is_sweep(const ProfiledAccess& access) const {
        if (is_flexible_ || access.highest_offset - access.lowest_offset < stride_) return false;
        if (access.offsets.empty()) return access.step_bytes <= access.bytes;
        std::vector places = mapped(access.offsets, [&](std::uint64_t offset) { return offset % stride_; });
        std::ranges::sort(places);
        places.push_back(places.front() + stride_);
        const auto is_gap = [&](std::uint64_t from, std::uint64_t to) {
            return to - from > access.bytes + stride_ / 4;
        };
        return std::ranges::adjacent_find(places, is_gap) == places.end();
    }

    void add_at(std::uint64_t offset, std::uint64_t bytes, double count) {
        if (offset < type_.header_bytes) return;
        for (std::uint64_t at = (offset - type_.header_bytes) % stride_; bytes != 0; at = 0) {
            const std::uint64_t part = std::min(bytes, stride_ - at);
            add_in_node(at, at + part, count);
            bytes -= part;
        }
    }

    void add_in_node(std::uint64_t start, std::uint64_t end, double count) {
        const std::uint64_t base = type_.offset_in_node;
        if (start < base || start >= base + type_.bytes) links_ += count;
        const auto ends_before = [&](const TypeMember& member) {
            return member.bytes != 0 && base + member.offset + member.bytes <= start;
        };
        for (auto member = std::ranges::partition_point(type_.members, ends_before);
             member != type_.members.end() && base + member->offset < end; ++member)
            counts_[static_cast<std::size_t>(member - type_.members.begin())] += count;
    }

    const ElementType& type_;
    bool is_flexible_;
    std::uint64_t stride_;
    /// By member.
    std::vector<double> counts_;
    double links_ = 0;
};

}  // namespace

std::optional<std::uint64_t> repeating_step(std::span<const ProfiledObject* const> parts) {
    std::uint64_t block_unit = 0;
    for (const ProfiledObject* part : parts)
        block_unit = std::gcd(block_unit, std::gcd(part->sizes.smallest_bytes, part->sizes.step_bytes));
    constexpr double most = 0.6;
    std::map<std::uint64_t, double> by_step;
    double all = 0;
    for_each_access(parts, [&](const ProfiledAccess& access) {
        // Byte by byte is how the C library fills a block of any type.
        const double weight = static_cast<double>(access.count) / (access.step_bytes == 1 ? 64 : 1);
        by_step[std::gcd(access.step_bytes, block_unit)] += weight;
        all += weight;
    });
    for (std::uint64_t step = std::min(block_unit, largest_bare_element); step > 0; --step) {
        if (block_unit % step != 0) continue;
        double keeping = 0;
        for (const auto& [multiple, weight] : by_step) keeping += multiple % step == 0 ? weight : 0;
        if (keeping > most * all) return step;
    }
    return std::nullopt;
}

ElementType bare_element(std::span<const ProfiledObject* const> parts, std::uint64_t step) {
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> counts;
    for_each_access(parts, [&](const ProfiledAccess& access) {
        const std::uint64_t offset = access.lowest_offset % step;
        if (access.step_bytes % step == 0) counts[{offset, std::min(offset + access.bytes, step)}] += access.count;
    });
    std::vector hottest = mapped(counts, [](const auto& of) { return std::pair{of.second, of.first}; });
    std::ranges::stable_sort(hottest, std::greater{}, [](const auto& of) { return of.first; });
    std::map<std::uint64_t, std::uint64_t> ends;
    for (const auto& [count, place] : hottest) {
        const auto next = ends.lower_bound(place.second);
        if (ends.size() < most_bare_members && (next == ends.begin() || std::prev(next)->second <= place.first))
            ends.insert(place);
    }

    ElementType type{.bytes = step};
    ends.try_emplace(step, step);
    for (std::uint64_t covered = 0; const auto& [start, end] : ends) {
        if (covered < start) type.members.push_back({.offset = covered, .bytes = start - covered});
        if (start < end) type.members.push_back({.offset = start, .bytes = end - start});
        covered = end;
    }
    return type;
}

void count_fields(const Profile& profile, std::span<const ProfiledObject* const> parts, const ElementType& type,
                  ObjectLayout& layout) {
    if (type.bytes == 0) return;
    const std::vector is_c_library = mapped(profile.modules, [](const ProfiledModule& module) {
        return module.path.find("/libc.so") != std::string::npos;
    });
    FieldCounter counter{type};
    for_each_access(parts, [&](const ProfiledAccess& access) { counter.add(access, is_c_library.at(access.module)); });
    counter.fill(layout);
}

}  // namespace countersign
