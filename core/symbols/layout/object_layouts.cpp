#include "object_layouts.hpp"

#include "field_counts.hpp"
#include "support/lists.hpp"

#include <bit>

namespace countersign {
namespace {

/// The heaviest, since a saved run would grow by more than it tells.
constexpr std::size_t most_objects_with_fields = 200;
constexpr std::size_t most_objects_with_curves = 20;

using Parts = std::vector<const ProfiledObject*>;

/// The most that was live at once. It is exact if the parts are all that share some calls, and otherwise no less.
std::uint64_t peak_bytes_of(const Parts& parts, std::size_t depth = 0) {
    std::uint64_t sum = 0;
    std::map<ModuleAddress, Parts> by_call;
    for (const ProfiledObject* part : parts) {
        if (depth < part->shared_peak_bytes.size() && parts.size() > 1)
            by_call[part->addresses[depth]].push_back(part);
        else
            sum += part->peak_bytes;
    }
    for (const auto& [call, sharing] : by_call) {
        const std::uint64_t together =
            std::ranges::max(mapped(sharing, [&](const ProfiledObject* of) { return of->shared_peak_bytes[depth]; }));
        sum += std::min(together, peak_bytes_of(sharing, depth + 1));
    }
    return sum;
}

/// Reuses are seen only where L1 misses, so the curve begins well above that. Sizes that add nothing are left out,
/// but for powers of two up to `least_end`.
MissCurve curve_of(const ReuseCounts& reuses, const Caches& caches, std::uint64_t least_end) {
    if (reuses.empty() || !caches.l1d) return {};
    std::uint64_t misses = 0;
    for (const auto& [bytes, count] : reuses) misses += count;
    MissCurve curve;
    auto next = reuses.begin();
    for (std::uint64_t bytes = std::bit_ceil(2 * caches.l1d->size_bytes);; bytes += std::bit_floor(bytes) / 4) {
        for (; next != reuses.end() && next->first <= bytes; ++next) misses -= next->second;
        const bool is_flat = next == reuses.end() || next->first == first_use;
        if (!is_flat || std::has_single_bit(bytes) || curve.back().misses != misses) curve.push_back({bytes, misses});
        if (is_flat && std::has_single_bit(bytes) && bytes >= least_end) return curve;
    }
}

class LayoutFinder {
public:
    LayoutFinder(const Profile& profile, const ObjectTypes& types) : profile_{profile}, types_{types} {}

    void describe(const Parts& parts, bool with_fields, ObjectLayout& layout) const {
        Parts sized = parts;
        std::erase_if(sized, [](const ProfiledObject* part) { return part->sizes.largest_bytes == 0; });
        if (sized.empty()) return;
        layout.bytes = peak_bytes_of(sized);
        layout.blocks = 0;
        for (const ProfiledObject* part : sized) *layout.blocks += part->sizes.blocks;

        const Parts main = main_parts(sized);
        layout.largest_block_bytes =
            std::ranges::max(mapped(main, [](const ProfiledObject* part) { return part->sizes.largest_bytes; }));
        const ElementType* type = type_of(main.front());
        if (with_fields) layout.step_bytes = repeating_step(main);
        std::optional<ElementType> bare;
        if (type == nullptr && layout.step_bytes > 1U)
            type = &bare.emplace(bare_element(main, layout.step_bytes.value_or(0)));
        if (type == nullptr) return;
        layout.type = type->name;
        layout.element_bytes = type->bytes;
        if (with_fields) count_fields(profile_, main, *type, layout);
    }

private:
    [[nodiscard]] const ElementType* type_of(const ProfiledObject* part) const {
        return types_.at(static_cast<std::size_t>(part - profile_.objects.data())).get();
    }

    /// Those of the object's type or those of none, whichever are larger.
    [[nodiscard]] Parts main_parts(Parts parts) const {
        const auto is_auxiliary = [&](const ProfiledObject* part) {
            return type_of(part) != nullptr && type_of(part)->is_auxiliary;
        };
        if (!std::ranges::all_of(parts, is_auxiliary)) std::erase_if(parts, is_auxiliary);
        std::map<std::string_view, Parts> by_type;
        for (const ProfiledObject* part : parts)
            by_type[type_of(part) != nullptr ? std::string_view{type_of(part)->name} : ""].push_back(part);
        return std::ranges::max_element(by_type, {}, [](const auto& of) { return peak_bytes_of(of.second); })->second;
    }

    const Profile& profile_;
    const ObjectTypes& types_;
};

}  // namespace

void add_layouts(Run& run, const Profile& profile, const std::vector<ObjectName>& names, const ObjectTypes& types) {
    const Caches& caches = run.machine.caches;
    run.miss_curve = curve_of(profile.reuses, caches, caches.llc ? 2 * caches.llc->size_bytes : 0);

    std::map<ObjectName, Parts> parts_by_name;
    for (std::size_t i = 0; i < names.size(); ++i) parts_by_name[names[i]].push_back(&profile.objects[i]);
    const LayoutFinder finder{profile, types};
    for (std::size_t rank = 0; rank < run.objects.size(); ++rank) {
        DataObject& object = run.objects[rank];
        const Parts& parts = parts_by_name.at(object);
        finder.describe(parts, rank < most_objects_with_fields, object);
        if (rank >= most_objects_with_curves) continue;
        ReuseCounts reuses;
        for (const ProfiledObject* part : parts)
            for (const auto& [bytes, count] : part->reuses) reuses[bytes] += count;
        object.miss_curve = curve_of(reuses, caches, 0);
    }
}

}  // namespace countersign
