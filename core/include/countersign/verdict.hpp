#pragma once

#include <countersign/fields.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace countersign {

enum class Agreement : std::uint8_t { agree, disagree, not_comparable };
constexpr std::array<std::string_view, 3> names_of(Agreement /*tag*/) {
    return {"agree", "disagree", "not_comparable"};
}

/// Whether backends agree on one event.
struct Verdict {
    std::string event;
    std::optional<std::string> region;
    std::vector<std::string> backends;
    Agreement verdict = Agreement::not_comparable;
    std::string reason;
    /// They agree though they differ by more than the tolerance.
    bool within_noise = false;

    static constexpr auto fields() {
        return std::tuple{required_field("event", &Verdict::event),
                          required_field("region", &Verdict::region),
                          required_field("backends", &Verdict::backends),
                          required_field("verdict", &Verdict::verdict),
                          field("reason", &Verdict::reason),
                          field("within_noise", &Verdict::within_noise)};
    }
};

}  // namespace countersign
