#pragma once

#include <countersign/finding.hpp>

#include <string>
#include <utility>

namespace countersign::experiments {

[[nodiscard]] inline Finding inconclusive(std::string name, std::string unit, std::string why) {
    Finding finding;
    finding.name = std::move(name);
    finding.unit = std::move(unit);
    finding.reason = std::move(why);
    return finding;
}

/// A finding that was measured on this machine.
[[nodiscard]] inline Finding found(std::string name, double value, std::string unit, Confidence confidence,
                                   std::string note = {}) {
    Finding finding = inconclusive(std::move(name), std::move(unit), {});
    finding.note = std::move(note);
    finding.value = value;
    finding.confidence = confidence;
    finding.quality = Quality::counted;
    return finding;
}

[[nodiscard]] inline Confidence high_if(bool certain) { return certain ? Confidence::high : Confidence::low; }

}  // namespace countersign::experiments
