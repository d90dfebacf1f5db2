#pragma once

#include "descriptions.hpp"
#include "run/event_names.hpp"
#include "support/text.hpp"

#include <span>

// From the names of events to what the PMU must be told.
namespace countersign {

/// Of each kind, general and fixed.
inline constexpr std::uint32_t most_counters = 32;

/// One hardware counter's part in an event.
struct NativeTerm {
    /// With the modifiers applied.
    NativeEvent event;
    /// An index into `CpuDescription::core_types`.
    std::size_t type = 0;
    std::int32_t sign = 1;
    Encoding encoding;
    std::optional<Privilege> privilege;
};

/// What a CPU file makes of a name: terms, the reason why there are none, or neither if it does not know the name.
struct Resolution {
    std::vector<NativeTerm> terms;
    std::optional<Obstacle> obstacle;
    std::string meaning;

    [[nodiscard]] bool known() const { return !terms.empty() || obstacle; }
};

/// Takes portable, native and raw names. Throws Error for a modifier that does not exist or a mapping that is broken.
[[nodiscard]] COUNTERSIGN_API Resolution resolve_event(const CpuDescription& cpu, const EventSpelling& spelling);
/// The terms of one core type's mapping. Throws Error, with the mapping's place, for an event that the type lacks.
[[nodiscard]] std::vector<NativeTerm> resolve_mapping(const CpuDescription& cpu, std::size_t type,
                                                      const PortableMapping& mapping);
/// The event that must lead the group of `event`, with sign 0.
[[nodiscard]] NativeTerm leader_of(const CpuDescription& cpu, std::size_t type, const NativeEvent& event);
/// The native names and aliases of all core types.
[[nodiscard]] std::vector<std::string> native_names(const CpuDescription& cpu);
[[nodiscard]] COUNTERSIGN_API bool uses_x86_fields(const NativeEvent& event);
/// A pattern is a native name; one that ends in '*' stands for all that begin so.
[[nodiscard]] bool is_among(std::span<const std::string> patterns, const NativeEvent& event);

}  // namespace countersign
