#include "verdict.hpp"

#include <algorithm>

namespace countersign {
namespace {

/// Wider accesses are those of vectors, and of `memcpy` and `memset`, which ignore types.
constexpr std::uint32_t widest_plain_access = 8;

class Judge {
public:
    Judge(const Evidence& evidence, const BlockSizes& sizes, const std::vector<ProfiledAccess>& accesses)
        : evidence_{evidence}, sizes_{sizes}, accesses_{accesses} {}

    [[nodiscard]] std::optional<Verdict> verdict() const {
        const Claim* const best = best_claim();
        if (best == nullptr) return verdict_on_bytes();
        const Verdict verdict{best->type, static_cast<std::uint64_t>(*best->offset)};
        const bool has_rival =
            !(is_single(verdict) && is_constructed(*best->type)) &&
            std::ranges::any_of(evidence_.claims, [&](const Claim& other) {
                return other.source >= std::min(best->source, Claim::Source::owner) && contradicts(other, verdict);
            });
        if (has_rival || !is_most_derived(verdict) || !fills_blocks(verdict)) return std::nullopt;
        return verdict;
    }

private:
    [[nodiscard]] bool is_single(const Verdict& verdict) const {
        return sizes_.step_bytes == 0 && sizes_.largest_bytes == verdict.header_bytes + verdict.type->bytes;
    }

    template <class Test>
    [[nodiscard]] bool has_claim(const Type& type, const Test& test) const {
        return std::ranges::any_of(evidence_.claims,
                                   [&](const Claim& claim) { return is_same(*claim.type, type) && test(claim); });
    }

    [[nodiscard]] bool is_constructed(const Type& type) const {
        return has_claim(type, [](const Claim& claim) { return claim.is_constructed; });
    }

    [[nodiscard]] bool is_candidate(const Claim& claim) const {
        const Type& type = *claim.type;
        if (claim.source == Claim::Source::library)
            return fits_array(sizes_, type.bytes, static_cast<std::uint64_t>(*claim.offset));
        const bool follows_cookie = evidence_.allocator.starts_with("_Zna") && type.kind == Type::Kind::record &&
                                    claim.offset == cookie_bytes_for(type);
        return type.kind != Type::Kind::byte && (claim.offset == 0 || follows_cookie);
    }

    /// The largest that the owner names, unless a callee's type begins with that one.
    [[nodiscard]] const Claim* best_claim() const {
        const Claim* best = nullptr;
        const auto outranks = [&](const Claim& claim) {
            if (is_same(*claim.type, *best->type))
                return best->source == Claim::Source::library
                           ? claim.source != Claim::Source::library
                           : claim.source != Claim::Source::library && claim.offset < best->offset;
            if (holds(*claim.type, *best->type, 0)) return claim.type->bytes <= sizes_.largest_bytes;
            return claim.source == best->source && claim.type->bytes > best->type->bytes;
        };
        for (const Claim::Source source : {Claim::Source::library, Claim::Source::owner, Claim::Source::callee})
            for (const Claim& claim : evidence_.claims)
                if (claim.source == source && is_candidate(claim) && (best == nullptr || outranks(claim)))
                    best = &claim;
        return best;
    }

    [[nodiscard]] bool contradicts(const Claim& other, const Verdict& verdict) const {
        const Type& type = *verdict.type;
        const bool is_bytes = other.type->kind == Type::Kind::byte;
        const std::optional<Part> tail = flexible_array_of(type);
        if (!other.offset) return !is_bytes && !tail && !holds(type, *other.type, std::nullopt);
        const auto offset = static_cast<std::uint64_t>(*other.offset) - verdict.header_bytes;
        // A loop's bounds may lie outside.
        if (offset >= sizes_.largest_bytes - verdict.header_bytes || (tail && offset >= tail->offset)) return false;
        if (type.bytes == 0 || holds(type, *other.type, offset % type.bytes)) return false;
        if (is_bytes) return offset == type.bytes;
        // C's structs often begin with the same members as another, in place of a base class.
        return !(is_single(verdict) && offset == 0 && other.type->kind == Type::Kind::record &&
                 other.type->bytes < type.bytes);
    }

    /// A class that adds no members has the size of its base.
    [[nodiscard]] bool is_most_derived(const Verdict& verdict) const {
        const Type& type = *verdict.type;
        if (!type.has_vtable) return true;
        if (evidence_.vtable_class.empty())
            return is_constructed(type) || is_named_by_library(type) || !is_single(verdict);
        std::string_view name = evidence_.vtable_class;
        name = name.substr(0, name.find('<'));
        const std::string_view own = std::string_view{type.name}.substr(0, type.name.find('<'));
        return name.substr(name.rfind(':') + 1) == own.substr(own.rfind(':') + 1) || is_named_by_library(type) ||
               (!type.parts.empty() && !type.parts.front().name.empty() && type.parts.front().type->has_vtable);
    }

    [[nodiscard]] bool is_named_by_library(const Type& type) const {
        return has_claim(type, [](const Claim& claim) { return claim.source == Claim::Source::library; });
    }

    [[nodiscard]] bool fills_blocks(const Verdict& verdict) const {
        const Type& type = *verdict.type;
        if (is_single(verdict)) return true;
        const bool is_owners =
            has_claim(type, [](const Claim& claim) { return claim.source != Claim::Source::callee; });
        if (const std::optional<Part> tail = flexible_array_of(type))
            return sizes_.smallest_bytes >= tail->offset && tail->type->bytes != 0 &&
                   sizes_.step_bytes % tail->type->bytes == 0;
        if (!fits_array(sizes_, type.bytes, verdict.header_bytes) || evidence_.is_kept_raw) return false;
        if (is_named_by_library(type)) return true;
        // Plain `new` makes one object, so this may be the base of a class that is a few times as large.
        const bool may_be_base = evidence_.allocator.starts_with("_Znw") && type.kind == Type::Kind::record;
        // Any access suits a union, so its array is easily confused with mixed data.
        if (!is_owners || may_be_base || type.kind == Type::Kind::overlay)
            return is_walked(verdict) && !has_lone_first_element(verdict);
        if (type.kind == Type::Kind::record) return !has_lone_first_element(verdict);
        return std::ranges::none_of(accesses_, [&](const ProfiledAccess& access) {
            return access.bytes > 1 && access.bytes < type.bytes && access.step_bytes % type.bytes != 0 &&
                   type.bytes <= widest_plain_access;
        });
    }

    /// An instruction visits neighbouring elements.
    [[nodiscard]] bool is_walked(const Verdict& verdict) const {
        return std::ranges::any_of(accesses_, [&](const ProfiledAccess& access) {
            return access.step_bytes == verdict.type->bytes && access.bytes <= verdict.type->bytes;
        });
    }

    /// A header has the size of an element too, but no instruction treats it like what follows it.
    [[nodiscard]] bool has_lone_first_element(const Verdict& verdict) const {
        const Type& type = *verdict.type;
        const std::uint64_t end = verdict.header_bytes + type.bytes;
        const bool has_array =
            std::ranges::any_of(type.parts, [](const Part& of) { return of.type->element != nullptr; });
        const bool has_byte = holds_byte(type);
        bool is_used_alone = false;
        bool has_payload = false;
        for (const ProfiledAccess& access : accesses_) {
            // In a long run, the few accesses to a header may not be sampled. Its payload has a shorter step.
            has_payload |= access.lowest_offset >= end && access.step_bytes == access.bytes &&
                           access.bytes <= widest_plain_access && access.bytes < type.bytes && !has_array;
            if (access.lowest_offset >= end || access.highest_offset < verdict.header_bytes) continue;
            if (access.highest_offset < end) {
                is_used_alone |= access.lowest_offset + access.bytes <= end && access.bytes <= 2 * widest_plain_access;
                continue;
            }
            const bool is_in_step = access.step_bytes % type.bytes == 0;
            if (access.bytes == 1 ? is_in_step && has_byte : is_in_step || has_array || access.bytes <= 16)
                return false;
        }
        return is_used_alone || has_payload;
    }

    static bool holds_byte(const Type& type) {
        return std::ranges::any_of(type.parts,
                                   [](const Part& of) { return of.bytes == 1 || of.type->element != nullptr; });
    }

    /// `char*` is also how raw memory is held, so it counts only if the block is used byte by byte.
    [[nodiscard]] std::optional<Verdict> verdict_on_bytes() const {
        const Type* type = nullptr;
        for (const Claim& claim : evidence_.claims) {
            if (claim.type->kind != Type::Kind::byte) return std::nullopt;
            if (claim.offset == 0 && claim.source == Claim::Source::owner) type = claim.type;
        }
        std::uint64_t of_bytes = 0;

        for (const ProfiledAccess& access : accesses_) {
            if (access.bytes > 1 && access.bytes <= widest_plain_access) return std::nullopt;
            if (access.bytes == 1) of_bytes += access.count;
        }
        if (type == nullptr || of_bytes == 0) return std::nullopt;
        return Verdict{type};
    }

    const Evidence& evidence_;
    const BlockSizes& sizes_;
    const std::vector<ProfiledAccess>& accesses_;
};

}  // namespace

bool fits_array(const BlockSizes& sizes, std::uint64_t element_bytes, std::uint64_t header_bytes) {
    return element_bytes != 0 && sizes.smallest_bytes >= header_bytes && sizes.largest_bytes > header_bytes &&
           (sizes.smallest_bytes - header_bytes) % element_bytes == 0 && sizes.step_bytes % element_bytes == 0;
}

std::optional<Verdict> verdict_on(const Evidence& evidence, const BlockSizes& sizes,
                                  const std::vector<ProfiledAccess>& accesses) {
    return Judge{evidence, sizes, accesses}.verdict();
}

}  // namespace countersign
