#pragma once

#include <countersign/value.hpp>

#include <algorithm>

namespace countersign {

/// Makes `value` no more trusted than `input`, from which it is computed.
inline void weaken(Value& value, const Value& input) {
    value.quality = std::max(value.quality, input.quality);
    if (input.running_share) value.running_share = std::min(value.running_share.value_or(1), *input.running_share);
}

/// The reason of a metric whose input `name` is unavailable.
inline std::string reason_for_lacking(const std::string& name, const Value& input) {
    return "needs " + name + ": " + input.reason;
}

/// The first part that is unavailable makes the sum so.
inline void add_to(Value& sum, const Value& part, std::int32_t sign = 1) {
    if (!sum.value) return;
    if (!part.value) {
        sum = part;
        return;
    }
    *sum.value += sign * *part.value;
    weaken(sum, part);
}

}  // namespace countersign
