#pragma once

#include "support/shell.hpp"

#include <countersign/plugin.hpp>

#include <gmock/gmock.h>

#include <filesystem>

namespace countersign::testing {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// Tests on the kernel's software events, which need no PMU.
class KernelTest : public ShellTest {
protected:
    void SetUp() override { REQUIRE_PERF_EVENTS(); }

    /// `shell`, with `faults ARGS...` short for counting page faults, and `await TEST...` to wait until a test holds.
    ShellResult script(const std::string& text) const {  // NOLINT(modernize-use-nodiscard): as `shell`
        return shell(R"(faults() { countersign stat -b perf_event -e page_faults "$@"; }
                        await() { for _ in {1..3000}; do "$@" && return; sleep 0.01; done; echo "timed out: $*" >&2; exit 99; }
                     )" +
                     text);
    }

    [[nodiscard]] countersign::Run saved(const std::string& text) const {
        const ShellResult result = script(text);
        EXPECT_EQ(result.status, 0) << result.err;
        return load_run(path("run.json"));
    }

    [[nodiscard]] bool left_nothing_behind() const { return std::filesystem::is_empty(path("tmp")); }
};

}  // namespace countersign::testing
