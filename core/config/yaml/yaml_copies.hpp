#pragma once

#include "yaml.hpp"

#include <optional>

namespace countersign {

/// The shipped configs, parsed when countersign was built: yaml-cpp would take longer over them than all the rest of a
/// short measurement. A copy is found by its whole text, so it cannot stand in for a file that has been edited.
class COUNTERSIGN_API YamlCopies {
public:
    /// What the installed file of copies must hold for `text`, beside the same for other texts.
    [[nodiscard]] static std::string record_of(std::string_view text, const Yaml& document);
    /// The same for the entries of a CPU file that `Yaml::load_head` gives, which are found by `head_key(text)`.
    [[nodiscard]] static std::string head_record_of(std::string_view text, Yaml document);
    [[nodiscard]] static std::string head_key(std::string_view text) {
        return std::to_string(std::hash<std::string_view>{}(text));
    }
    /// Nothing if `records` has no sound copy of `text`. The result's places name `path`.
    [[nodiscard]] static std::optional<Yaml> find(std::string_view records, std::string_view text,
                                                  const std::string& path);
    /// The installed records; empty if there are none, as after a cross build.
    [[nodiscard]] static std::string_view installed();

private:
    class Reader;
    static void write(std::string& bytes, const Yaml& node);
};

}  // namespace countersign
