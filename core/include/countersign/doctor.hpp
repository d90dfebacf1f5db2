#pragma once

#include <countersign/stat.hpp>

#include <string>

namespace countersign {

enum class Health : std::uint8_t { works, limited, unavailable };
constexpr std::array<std::string_view, 3> names_of(Health /*tag*/) { return {"works", "limited", "unavailable"}; }

struct Diagnosis {
    std::string backend;
    Health health = Health::unavailable;
    /// The known answers that it gave.
    std::string evidence;
    /// What it cannot do here; empty if it works.
    Obstacle obstacle;
};

/// Runs a workload with known answers through `backend`. Whatever goes wrong is the diagnosis, not an exception.
[[nodiscard]] COUNTERSIGN_API Diagnosis diagnose(const std::string& backend, const Context& context = {});

}  // namespace countersign
