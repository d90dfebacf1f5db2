#pragma once

#include "support/files.hpp"
#include "support/requirements.hpp"

#include <countersign/run.hpp>

#include <gtest/gtest.h>
#include <unistd.h>

#include <optional>
#include <string>

namespace countersign::testing {

inline constexpr bool is_sanitized = !std::string_view{COUNTERSIGN_SANITIZERS}.empty();
inline constexpr bool is_thread_sanitized = std::string_view{COUNTERSIGN_SANITIZERS} == "thread";

struct ShellResult {
    /// 128 + signal if the shell was killed.
    int status = 0;
    std::string out;
    std::string err;
};

/// The absolute path of a file in the checkout.
std::string source_path(const std::string& relative);
/// `word`, quoted for the shell.
std::string quoted_word(const std::string& word);
/// A total's value; fails the test and gives NaN if it is absent or unavailable.
double reading_value(const Run& run, const std::string& event, const std::optional<std::string>& region = {});
double metric_value(const Run& run, const std::string& name, const std::optional<std::string>& region = {});

/// Tests that use the product as a user does: from bash, in an empty folder of their own.
class ShellTest : public ::testing::Test {
protected:
    ShellTest();
    /// Runs `script` with `countersign` and the test programs on PATH, no user configs, and `TMPDIR` set to `./tmp`.
    /// In it, `unprivileged CMD...` runs a command as an ordinary user even if the tests run as root.
    ShellResult shell(const std::string& script) const;  // NOLINT(modernize-use-nodiscard): often run for its effect
    /// Runs a script that writes `run.json`, expects exit status 0, and loads that file.
    [[nodiscard]] countersign::Run run_of(const std::string& script) const;
    [[nodiscard]] std::string path(const std::string& name) const;
    /// Creates the file and its folders.
    void write(const std::string& name, std::string_view content) const;

    /// Behind the macros of requirements.hpp.
    [[nodiscard]] Lack lack_unless(const std::string& script, const std::string& why) const;
    [[nodiscard]] Lack lack_of_ordinary_user() const;
    [[nodiscard]] Lack lack_of_mock(const std::string& machine = "kaby-lake") const;

private:
    ScratchFolder folder_;
};

}  // namespace countersign::testing
