#pragma once

#include <countersign/error.hpp>
#include <countersign/fields.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

/// Plain data as bytes, for another process on this machine. The runtime links no JSON library, to stay small.
namespace countersign::wire {

template <class T>
void put(std::string& bytes, const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
        bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (HasFields<T>) {
        for_each_field<T>([&](const auto& field) { put(bytes, value.*field.member); });
    } else if constexpr (requires { value.has_value(); }) {
        put(bytes, value.has_value());
        if (value) put(bytes, *value);
    } else if constexpr (requires { value.second; }) {
        put(bytes, value.first);
        put(bytes, value.second);
    } else {
        put(bytes, std::uint64_t{value.size()});
        for (const auto& element : value) put(bytes, element);
    }
}

/// Takes a T from the front of `bytes`.
template <class T>
T take(std::string_view& bytes) {
    T value{};
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
        if (bytes.size() < sizeof value) throw Error{"the plan that `countersign stat` left is cut short"};
        bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
        bytes.remove_prefix(sizeof value);
    } else if constexpr (HasFields<T>) {
        for_each_field<T>([&](const auto& field) {
            value.*field.member = take<std::remove_reference_t<decltype(value.*field.member)>>(bytes);
        });
    } else if constexpr (requires { value.has_value(); }) {
        if (take<bool>(bytes)) value = take<typename T::value_type>(bytes);
    } else {
        for (auto left = take<std::uint64_t>(bytes); left > 0; --left) {
            if constexpr (requires { typename T::mapped_type; }) {
                auto key = take<typename T::key_type>(bytes);
                value.emplace(std::move(key), take<typename T::mapped_type>(bytes));
            } else {
                value.push_back(take<typename T::value_type>(bytes));
            }
        }
    }
    return value;
}

}  // namespace countersign::wire
