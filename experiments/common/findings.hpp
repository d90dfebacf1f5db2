#pragma once

#include <countersign/finding.hpp>

#include <string>
#include <utility>

namespace countersign::experiments {

[[nodiscard]] inline Finding inconclusive(std::string name, std::string unit, std::string why) {
    return {Value::missing({std::move(why)}), std::move(name), Confidence::inconclusive, std::move(unit)};
}

/// A finding that was measured on this machine.
[[nodiscard]] inline Finding found(std::string name, double value, std::string unit, Confidence confidence,
                                   std::string note = {}) {
    return {Value::of(value, Quality::counted), std::move(name), confidence, std::move(unit), std::move(note)};
}

[[nodiscard]] inline Confidence high_if(bool certain) { return certain ? Confidence::high : Confidence::low; }

}  // namespace countersign::experiments
