#include "yaml.hpp"

#include <countersign/geometry.hpp>
#include "support/lists.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace countersign {
namespace {

std::string nearest_or_all(std::string_view word, std::span<const std::string_view> known) {
    const std::vector<std::string> names{known.begin(), known.end()};
    if (std::string guess = did_you_mean(word, names); !guess.empty()) return guess;
    constexpr std::size_t stem_length = 5;
    for (const std::string& name : names)
        if (word.size() >= stem_length && name.starts_with(word.substr(0, stem_length)))
            return "did you mean '" + name + "'?";
    return "use one of " + joined(names, ", ");
}

}  // namespace

std::string Place::text() const { return file ? fmt::format("{}:{}", *file, line) : "the command line"; }

Error Place::error(const std::string& reason, const std::string& remedy) const {
    return Error{file ? text() + ": " + reason : reason, remedy};
}

Error Yaml::mistyped(const std::string& wanted) const {
    constexpr std::size_t shown = 60;
    const std::string found = is_scalar() ? "'" + printable(text_.substr(0, shown)) + "'"
                              : is_null() ? "empty"
                              : is_list() ? "a list"
                                          : "a map";
    return error(fmt::format("{} cannot be {}", key_.empty() ? "the file" : "'" + key_ + "'", found),
                 "write " + wanted);
}

const std::string& Yaml::text() const {
    if (!is_scalar()) throw mistyped("text, in quotes if it holds ': ' or begins with a bracket");
    return text_;
}

std::uint64_t Yaml::whole(std::uint64_t least, std::uint64_t most) const {
    const std::optional<std::uint64_t> value = whole_number_in(trimmed(text_));
    if (value && *value >= least && *value <= most) return *value;
    const std::string range = most == UINT64_MAX ? "" : fmt::format(" to {}", most);
    throw mistyped(fmt::format("a whole number from {}{}, with 0x before it if it is hexadecimal", least, range));
}

double Yaml::number() const {
    std::string_view rest = trimmed(text_);
    if (const auto value = whole_number_in(rest)) return static_cast<double>(*value);
    const std::optional<double> value = take_number(rest);
    if (!value || !rest.empty()) throw mistyped("a number such as 12 or 0.5, without separators or a unit");
    return *value;
}

bool Yaml::flag() const {
    static constexpr std::array<std::string_view, 8> words{"false", "true", "no", "yes", "off", "on", "0", "1"};
    const auto* word = std::ranges::find(words, lower_case(text_));
    if (word == words.end()) throw mistyped("true or false");
    return (word - words.begin()) % 2 == 1;
}

std::uint64_t Yaml::size() const {
    try {
        return parse_size(text_);
    } catch (const Error&) {
        throw mistyped("a size in whole bytes, such as 4096, 48K or 32M");
    }
}

std::size_t Yaml::choice(std::span<const std::string_view> words) const {
    const auto word = std::ranges::find(words, lower_case(text()), lower_case);
    if (word == words.end()) throw error(fmt::format("'{}' cannot be '{}'", key_, text_), nearest_or_all(text_, words));
    return static_cast<std::size_t>(word - words.begin());
}

std::span<const Yaml> Yaml::items() const {
    return is_list() || is_null() ? std::span<const Yaml>{children_} : std::span<const Yaml>{this, 1};
}

std::vector<std::string> Yaml::texts() const { return mapped(items(), &Yaml::text); }

std::span<const Yaml> Yaml::entries() const {
    if (!is_map() && !is_null()) throw mistyped("'key: value' pairs, with a space after each colon");
    return children_;
}

void Yaml::allow_keys(std::span<const std::string_view> keys) const {
    for (const Yaml& entry : entries()) {
        const std::string key = lower_case(entry.key_);
        if (std::ranges::find(keys, key) == keys.end()) {
            // YAML ends a value at a comma inside braces, and makes a key of what follows.
            const bool cut_at_comma = entry.is_null() && key.find_first_of(" ()") != std::string::npos;
            throw entry.error(
                "unknown key '" + entry.key_ + "'",
                cut_at_comma ? "inside {}, put text that holds a comma in quotes" : nearest_or_all(key, keys));
        }
        if (const Yaml* first = find(key); first != &entry)
            throw entry.error(fmt::format("key '{}' is repeated from line {}", entry.key_, first->place_.line),
                              "keep one");
    }
}

const Yaml* Yaml::find(std::string_view key) const {
    for (const Yaml& entry : entries())
        if (entry.key_.size() == key.size() && lower_case(entry.key_) == key) return &entry;
    return nullptr;
}

const Yaml& Yaml::at(std::string_view key) const {
    if (const Yaml* value = find(key)) return *value;
    throw error(fmt::format("{} has no '{}'", key_.empty() ? "the file" : "'" + key_ + "'", key), "add it");
}

std::string Yaml::text_at(std::string_view key, const std::string& fallback) const {
    const Yaml* value = find(key);
    return value != nullptr && !value->is_null() ? std::string{trimmed(value->text())} : fallback;
}

bool Yaml::flag_at(std::string_view key) const {
    const Yaml* value = find(key);
    return value != nullptr && value->flag();
}

}  // namespace countersign
