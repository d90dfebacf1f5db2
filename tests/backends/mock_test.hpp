#pragma once

#include "support/shell.hpp"

#include <countersign/plugin.hpp>

#include <gmock/gmock.h>

#include <filesystem>

namespace countersign::testing {

using ::testing::HasSubstr;

/// Matches what the mock counts for an event of `weight` when `pages` are touched, with at most `slack` more faults.
inline auto mock_count(double weight, double pages, double slack) {
    return ::testing::AllOf(::testing::Ge(weight * pages), ::testing::Le(weight * (pages + slack)));
}

/// The most page faults that starting a small program takes.
inline constexpr double startup_pages = 300;

/// A script's last lines: prints each of our programs that still has this test's folder in its environment.
inline const std::string list_leftovers = R"(
    leftovers() { grep -lsa "TMPDIR=$TMPDIR" /proc/[0-9]*/environ | while read -r file; do
        grep -saE 'helper|pcm-raw|sleep|countersign' "${file%/*}/comm"; done; }
    for _ in {1..100}; do [[ -z $(leftovers) ]] && break; sleep 0.05; done
    leftovers)";

/// Runs under the mock Intel machine, and needs `backends()`.
class MockTest : public ShellTest {
protected:
    [[nodiscard]] virtual std::vector<std::string> backends() const { return {"papi", "likwid", "pcm"}; }

    /// Otherwise it programs the registers itself, and counts CPUs.
    [[nodiscard]] bool likwid_uses_perf_event() const { return shell("likwid_uses_perf_event").status == 0; }

    void SetUp() override {
        for (const std::string& backend : backends()) REQUIRE_BACKEND(backend);
        REQUIRE_MOCK();
    }
};

/// Takes a backend's name, which scripts have as `$B`.
class BackendTest : public MockTest, public ::testing::WithParamInterface<const char*> {
protected:
    [[nodiscard]] std::vector<std::string> backends() const override { return {GetParam()}; }
    [[nodiscard]] static std::string with_backend(const std::string& script) {
        return std::string{"export B="} + GetParam() + '\n' + script;
    }
};

inline std::string backend_name(const ::testing::TestParamInfo<const char*>& info) { return info.param; }

}  // namespace countersign::testing
