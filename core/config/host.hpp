#pragma once

#include "descriptions.hpp"

namespace countersign {

[[nodiscard]] PmuState host_pmu_state();
/// The constants that formulas read from this machine, all beginning "machine.".
[[nodiscard]] std::vector<std::string> machine_constant_names();
[[nodiscard]] std::optional<double> machine_constant(const std::string& name, const PmuState& pmu);

[[nodiscard]] COUNTERSIGN_API bool fits(const CpuMatch& match, const CpuIdentity& identity);
/// Whether some processor fits both.
[[nodiscard]] COUNTERSIGN_API bool overlap(const CpuMatch& left, const CpuMatch& right);
/// Higher for a match that says more.
[[nodiscard]] int narrowness(const CpuMatch& match);
[[nodiscard]] COUNTERSIGN_API std::string text_of(const CpuMatch& match);

}  // namespace countersign
