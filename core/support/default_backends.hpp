#pragma once

#include <countersign/error.hpp>

#include <array>
#include <cstdint>

// The core names no backend. plugins/CMakeLists.txt gives each role to one, whose name is installed as a file.

namespace countersign {

enum class Role : std::uint8_t { hardware, simulation, saved_counts };
constexpr std::array<std::string_view, 3> names_of(Role /*tag*/) { return {"hardware", "simulation", "saved_counts"}; }

/// The backend that serves where none is named.
[[nodiscard]] COUNTERSIGN_API std::string default_backend(Role role);
/// "-b NAME", for a remedy.
[[nodiscard]] inline std::string option_for(Role role) { return "-b " + default_backend(role); }

/// An obstacle that a simulation would not meet. These two differ in which remedy comes first.
[[nodiscard]] COUNTERSIGN_API Obstacle simulate_instead(const std::string& reason,
                                                        const std::string& second_remedy = {});
[[nodiscard]] COUNTERSIGN_API Obstacle or_simulate(const std::string& reason, const std::string& first_remedy);

}  // namespace countersign
