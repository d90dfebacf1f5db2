#pragma once

#include "config.hpp"

#include <span>

// From the names of events to what the PMU must be told.
namespace countersign {

/// Of each kind, general and fixed.
inline constexpr std::uint32_t most_counters = 32;

struct PortableEvent {
    enum class Source : std::uint8_t { pmu, kernel, clock, model };
    std::string_view name;
    Source source;
    std::string_view description;
};

[[nodiscard]] std::span<const PortableEvent> portable_events();
[[nodiscard]] std::vector<std::string> portable_names();
/// Takes any letter case, and perf's spellings.
[[nodiscard]] COUNTERSIGN_API const PortableEvent* portable_named(std::string_view name);

/// For one of perf's generic cache events, such as "L1-dcache-loads", the portable name that comes nearest.
[[nodiscard]] std::optional<std::string> nearest_to_generic_event(std::string_view name);

/// "did you mean 'X'?" if a candidate is near or holds `name`, and otherwise `fallback`.
[[nodiscard]] std::string guess_or(std::string_view name, std::span<const std::string> candidates,
                                   const std::string& fallback);

/// An event's name, taken apart: "cpu_core/NAME:c1/u".
struct COUNTERSIGN_API EventSpelling {
    explicit EventSpelling(std::string_view text);

    /// The portable event that it names, if it has no modifiers but of privilege.
    [[nodiscard]] const PortableEvent* portable() const;

    std::string whole;
    std::string pmu;
    std::string base;
    /// In lower case, without those of privilege and precision.
    std::vector<std::string> modifiers;
    std::optional<Privilege> privilege;
};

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
