#pragma once

// What a test may need of the machine. Each is found without countersign, so that a fault of the product fails a test
// and never skips it. The macros that run a script work only in a `ShellTest`.

#include <gtest/gtest.h>

#include <optional>
#include <string>

namespace countersign::testing {

/// What is missing, as the reason for a skip; empty if nothing is.
using Lack = std::optional<std::string>;

enum class User : std::uint8_t { current, ordinary };

/// The kernel's software events, for the user's own processes.
[[nodiscard]] Lack lack_of_perf_events(User user = User::current);
/// The same for all that runs on a CPU.
[[nodiscard]] Lack lack_of_cpu_wide_events(User user = User::current);
/// A PMU that really counts instructions and cache misses.
[[nodiscard]] Lack lack_of_pmu();
/// The backend's plugin, which a build leaves out if its library is missing, and the program that it drives.
[[nodiscard]] Lack lack_of_backend(const std::string& name);

}  // namespace countersign::testing

#define SKIP_FOR(lack) \
    if (const ::countersign::testing::Lack lacking = (lack)) GTEST_SKIP() << *lacking

#define REQUIRE_BACKEND(name) SKIP_FOR(::countersign::testing::lack_of_backend(name))
#define REQUIRE_SIMULATOR() REQUIRE_BACKEND("simulator")
#define REQUIRE_PERF_EVENTS() SKIP_FOR(::countersign::testing::lack_of_perf_events())

/// `script` must not run countersign.
#define REQUIRE_SUCCESS(script, why) SKIP_FOR(lack_unless(script, why))
#define REQUIRE_PROGRAM(name) \
    REQUIRE_SUCCESS("command -v " + std::string{name}, std::string{name} + " is not installed")
/// `unprivileged` can reach the build, and count its own processes.
#define REQUIRE_ORDINARY_USER() SKIP_FOR(lack_of_ordinary_user())
/// Takes the name of a machine in tests/mock/machines, or nothing for the default.
#define REQUIRE_MOCK(...) SKIP_FOR(lack_of_mock(__VA_ARGS__))
