#pragma once

#include <countersign/plan.hpp>

// What the names of events mean without a CPU file: the portable ones, and how any name is spelt.

namespace countersign {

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

/// In lower case, and without the "_PS" by which VTune asks for precise sampling of the same event.
[[nodiscard]] COUNTERSIGN_API std::string plain_native_name(std::string_view name);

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

}  // namespace countersign
