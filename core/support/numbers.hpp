#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

// Numbers in text, whatever the locale. `format` is as for std::from_chars: a base, or a form of floating point.

namespace countersign {

/// Takes the finite number that `text` begins with off it.
template <class Number = double>
std::optional<Number> take_number(std::string_view& text, auto... format) {
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, format...);
    if (error != std::errc{} || !std::isfinite(number)) return std::nullopt;
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    return number;
}

/// All of `text` as a number.
template <class Number = double>
std::optional<Number> number_in(std::string_view text, auto... format) {
    const std::optional<Number> number = take_number<Number>(text, format...);
    return text.empty() ? number : std::nullopt;
}

/// All of `text` as a number in `base`, or in hexadecimal after "0x".
inline std::optional<std::uint64_t> whole_number_in(std::string_view text, int base = 10) {
    const bool has_prefix = text.starts_with("0x") || text.starts_with("0X");
    return number_in<std::uint64_t>(text.substr(has_prefix ? 2 : 0), has_prefix ? 16 : base);
}

}  // namespace countersign
