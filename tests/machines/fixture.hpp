#pragma once

#include "backends/mock_test.hpp"

#include <fmt/core.h>

namespace countersign::testing {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::IsEmpty;
using ::testing::Not;

/// Runs countersign on the machines of tests/mock/machines, where a count is its event's weight times the page faults.
class MachineTest : public MockTest {
protected:
    [[nodiscard]] std::vector<std::string> backends() const override { return {}; }

    /// The simulator cannot run where CPUID faults, and `auto` may choose it.
    [[nodiscard]] static std::string on(const std::string& machine, const std::string& arguments) {
        return fmt::format(
            "unprivileged env MOCK_INTEL_CPUID=patch MOCK_INTEL_LOG=log mock-intel --machine {} -- countersign {}",
            machine, arguments);
    }
    [[nodiscard]] countersign::Run run_on(const std::string& machine, const std::string& command,
                                          const std::string& arguments) const {
        return run_of(on(machine, command + " -o run.json " + arguments));
    }
    [[nodiscard]] static Reading reading_in(const countersign::Run& run, const std::string& event,
                                            const std::optional<std::string>& region = {}) {
        if (const Reading* reading = run.reading(event, region)) return *reading;
        throw Error{event + " is not in " + to_json(run)};
    }
};

}  // namespace countersign::testing
