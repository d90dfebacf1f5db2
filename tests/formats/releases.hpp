#pragma once

#include "support/shell.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>

namespace countersign::testing {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

inline std::vector<std::string> names_in(const std::string& folder) {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator{folder}) names.push_back(entry.path().filename());
    std::ranges::sort(names);
    return names;
}

/// The folders beside this file.
inline std::vector<std::string> releases() {
    std::vector<std::string> names = names_in(source_path("tests/formats"));
    std::erase_if(
        names, [](const auto& name) { return !std::filesystem::is_directory(source_path("tests/formats/" + name)); });
    return names;
}

inline std::string release_name(const ::testing::TestParamInfo<std::string>& info) {
    std::string name = info.param;
    std::ranges::replace(name, '.', '_');
    return name;
}

/// Works on a copy of what one release saved, in `runs/` and `saved/`. Expected values follow from `save-release`.
class ReleaseTest : public ShellTest, public ::testing::WithParamInterface<std::string> {
protected:
    ReleaseTest() {
        const std::string folder = source_path("tests/formats/" + GetParam());
        std::filesystem::copy(folder + "/runs", path("runs"));
        // Scripts would find the configs in `config/` unasked.
        std::filesystem::copy(folder + "/config", path("saved"), std::filesystem::copy_options::recursive);
    }

    [[nodiscard]] countersign::Run opened(const std::string& name) const { return load_run(path("runs/" + name)); }

    [[nodiscard]] std::string output_of(const std::string& script) const {
        const ShellResult result = shell(script);
        EXPECT_EQ(result.status, 0) << script << '\n' << result.out << result.err;
        return result.out;
    }

    template <class Row>
    [[nodiscard]] static Row named(const std::vector<Row>& rows, const std::string& name) {
        const auto found = std::ranges::find(rows, name, &Row::name);
        return found != rows.end() ? *found : throw Error{"nothing is named " + name};
    }
};

}  // namespace countersign::testing
