#pragma once

#include <countersign/plot.hpp>
#include <countersign/run.hpp>

#include <string>
#include <vector>

namespace countersign {

/// The run's curves as charts, with the cache sizes that it found marked.
[[nodiscard]] COUNTERSIGN_API std::vector<Plot> plots_of(const Run& run);
/// `run`'s report: the curves as tables and charts, expected counts, findings and caveats.
[[nodiscard]] COUNTERSIGN_API std::string experiment_table(const Run& run, bool colour);
/// `probe`'s report: the chart, the findings and the flags for Cachegrind.
[[nodiscard]] COUNTERSIGN_API std::string probe_table(const Run& run, bool colour);
/// One row per point of a curve, finding and caveat, with a column for each parameter.
[[nodiscard]] COUNTERSIGN_API std::string experiment_csv(const Run& run);

/// "--D1=32768,8,64 --LL=...", with the last level's ways adjusted to the power-of-two sets that Cachegrind needs.
/// A level that the probe did not find has no flag.
[[nodiscard]] COUNTERSIGN_API std::string cachegrind_flags(const Run& probe);

}  // namespace countersign
