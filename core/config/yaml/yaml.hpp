#pragma once

#include <countersign/error.hpp>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace countersign {

/// Where something stands in a file.
struct COUNTERSIGN_API Place {
    std::shared_ptr<const std::string> file;
    std::uint32_t line = 0;

    /// "FILE:LINE", or "the command line" without a file.
    [[nodiscard]] std::string text() const;
    /// "FILE:LINE: REASON; REMEDY".
    [[nodiscard]] Error error(const std::string& reason, const std::string& remedy) const;
    /// `cause`, with this place before it.
    [[nodiscard]] Error error(const Error& cause) const {
        return error(cause.obstacle().reason, cause.obstacle().remedy);
    }
};

/// A YAML document, or a part of one. Each accessor throws Error, with file and line, if the value is of another kind.
/// An empty value serves as an empty list or map.
class COUNTERSIGN_API Yaml {
public:
    static constexpr std::uint64_t most_bytes = 16U << 20U;
    static constexpr std::size_t deepest_nesting = 32;
    /// How many bytes of text aliases may add to a document.
    static constexpr std::uint64_t most_aliased_bytes = 1U << 20U;

    /// Reads UTF-8 or UTF-16 with any line ends. Refuses repeated keys, a second document and whatever passes a limit.
    [[nodiscard]] static Yaml load(const std::string& path);
    /// A CPU file with at least its `cpu`, `extends` and `match`. A long one is read only as far as those.
    [[nodiscard]] static Yaml load_head(const std::string& path);
    [[nodiscard]] static Yaml parse(std::string_view text, const std::string& path);

    [[nodiscard]] bool is_null() const { return kind_ == Kind::null; }
    [[nodiscard]] bool is_scalar() const { return kind_ == Kind::scalar; }
    [[nodiscard]] bool is_list() const { return kind_ == Kind::list; }
    [[nodiscard]] bool is_map() const { return kind_ == Kind::map; }
    /// The key that this value, or the list that holds it, stands under.
    [[nodiscard]] const std::string& key() const { return key_; }
    [[nodiscard]] const Place& place() const { return place_; }
    [[nodiscard]] Error error(const std::string& reason, const std::string& remedy) const {
        return place_.error(reason, remedy);
    }

    [[nodiscard]] const std::string& text() const;
    /// Decimal, or hexadecimal after "0x".
    [[nodiscard]] std::uint64_t whole(std::uint64_t least = 0, std::uint64_t most = UINT64_MAX) const;
    [[nodiscard]] double number() const;
    [[nodiscard]] bool flag() const;
    /// Bytes, from "48K".
    [[nodiscard]] std::uint64_t size() const;
    /// The index of this word among `words`, in any letter case.
    [[nodiscard]] std::size_t choice(std::span<const std::string_view> words) const;

    /// A list's items. Any other value is a list of itself.
    [[nodiscard]] std::span<const Yaml> items() const;
    [[nodiscard]] std::vector<std::string> texts() const;
    /// A map's values in the file's order, each with its `key()`.
    [[nodiscard]] std::span<const Yaml> entries() const;
    /// Throws, with the nearest name, unless this is a map with only these keys, each once, in any letter case.
    void allow_keys(std::span<const std::string_view> keys) const;
    void allow_keys(std::initializer_list<std::string_view> keys) const { allow_keys({keys.begin(), keys.size()}); }
    /// The value under a lower-case `key`, in any letter case; null if there is none.
    [[nodiscard]] const Yaml* find(std::string_view key) const;
    /// Like `find`, for a key that is required.
    [[nodiscard]] const Yaml& at(std::string_view key) const;
    [[nodiscard]] std::string text_at(std::string_view key, const std::string& fallback = {}) const;
    [[nodiscard]] bool flag_at(std::string_view key) const;

private:
    friend class YamlBuilder;
    friend class YamlCopies;
    enum class Kind : std::uint8_t { null, scalar, list, map };

    [[nodiscard]] Error mistyped(const std::string& wanted) const;

    Kind kind_ = Kind::null;
    std::string key_;
    std::string text_;
    std::vector<Yaml> children_;
    Place place_;
};

}  // namespace countersign
