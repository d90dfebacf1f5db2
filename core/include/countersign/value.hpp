#pragma once

#include <countersign/error.hpp>
#include <countersign/fields.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace countersign {

/// Ordered from strongest to weakest, so `std::max` gives the quality of a combination.
enum class Quality : std::uint8_t { counted, scaled, simulated, unavailable };
constexpr std::array<std::string_view, 4> names_of(Quality /*tag*/) {
    return {"counted", "scaled", "simulated", "unavailable"};
}

/// A number and how far it can be trusted. `value` is empty exactly when the quality is `unavailable`.
struct Value {
    std::optional<double> value;
    Quality quality = Quality::unavailable;
    std::string reason;
    std::string remedy;
    /// For a `scaled` value, the share of the time for which its counter really ran.
    std::optional<double> running_share;

    [[nodiscard]] static Value of(double number, Quality quality) { return {number, quality, {}, {}, {}}; }
    [[nodiscard]] static Value missing(const Obstacle& why) {
        return {{}, Quality::unavailable, why.reason, why.remedy, {}};
    }

    [[nodiscard]] Obstacle obstacle() const { return {reason, remedy}; }

    static constexpr auto fields() {
        return std::tuple{required_field("value", &Value::value), required_field("quality", &Value::quality),
                          field("reason", &Value::reason), field("remedy", &Value::remedy),
                          field("running_share", &Value::running_share)};
    }
};

}  // namespace countersign
