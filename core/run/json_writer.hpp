#pragma once

#include <countersign/fields.hpp>
#include "json_strings.hpp"

#include <fmt/compile.h>

#include <cmath>
#include <string>
#include <type_traits>

namespace countersign {

/// Writes any plain data that has `fields()`, straight to text: a large run would take many times its size as a tree.
class JsonWriter {
public:
    /// With `broken_depth` 2, the outermost two levels get a line per element.
    template <class T>
    [[nodiscard]] static std::string text_of(const T& value, int broken_depth = 2) {
        JsonWriter writer;
        writer.broken_depth_ = broken_depth;
        writer.write(value);
        writer.text_ += '\n';
        return std::move(writer.text_);
    }

private:
    template <class T>
    static bool is_default(const T& value, const T& initial) {
        if constexpr (HasFields<T>) {
            bool same = true;
            for_each_field<T>(
                [&](const auto& each) { same = same && is_default(value.*each.member, initial.*each.member); });
            return same;
        } else if constexpr (requires { value.has_value(); }) {
            return !value && !initial;
        } else if constexpr (requires { value.empty(); }) {
            return value.empty() && initial.empty();
        } else {
            return value == initial;
        }
    }

    template <class T>
    void write(const T& value) {
        if constexpr (std::is_convertible_v<T, std::string_view>) {
            text_ += json_string(value);
        } else if constexpr (NamedEnum<T>) {
            write(name_of(value));
        } else if constexpr (std::is_arithmetic_v<T>) {
            write_number(value);
        } else if constexpr (HasFields<T>) {
            static const T initial{};
            open('{');
            for_each_field<T>([&](const auto& each) {
                if (each.required || !is_default(value.*each.member, initial.*each.member))
                    write_field(each.key, value.*each.member);
            });
            close('}');
        } else if constexpr (requires { value.has_value(); }) {
            value ? write(*value) : void(text_ += "null");
        } else if constexpr (requires { typename T::mapped_type; }) {
            open('{');
            for (const auto& [key, member] : value) write_member(key, member);
            close('}');
        } else {
            open('[');
            for (const auto& element : value) {
                separate();
                write(element);
            }
            close(']');
        }
    }

    template <class T>
    void write_number(T value) {
        if constexpr (std::is_floating_point_v<T>) {
            if (!std::isfinite(value)) return void(text_ += "null");
            // Most are whole counts, which are spelt the same and much sooner.
            constexpr double shortest_with_exponent = 1e15;
            if (value > 0 && value < shortest_with_exponent &&
                value == static_cast<T>(static_cast<std::int64_t>(value)))
                return write_number(static_cast<std::int64_t>(value));
        }
        std::array<char, 32> digits;
        text_.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
    }

    /// A field's key needs no escapes.
    template <class T>
    void write_field(std::string_view key, const T& member) {
        separate();
        text_.append("\"").append(key).append("\": ");
        write(member);
    }

    template <class T>
    void write_member(std::string_view key, const T& member) {
        separate();
        write(key);
        text_ += ": ";
        write(member);
    }

    void open(char bracket) {
        text_ += bracket;
        ++depth_;
        at_start_ = true;
    }

    void separate() {
        if (!at_start_) text_ += depth_ > broken_depth_ ? ", " : ",";
        if (depth_ <= broken_depth_) new_line();
        at_start_ = false;
    }

    void close(char bracket) {
        if (depth_-- <= broken_depth_ && !at_start_) new_line();
        text_ += bracket;
        at_start_ = false;
    }

    void new_line() { text_.append("\n").append(2 * static_cast<std::size_t>(depth_), ' '); }

    std::string text_;
    int broken_depth_ = 0;
    int depth_ = 0;
    bool at_start_ = true;
};

}  // namespace countersign
