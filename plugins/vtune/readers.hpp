#pragma once

#include <countersign/backend.hpp>
#include "numbers.hpp"

namespace countersign::vtune {

/// VTune's hardware-event report, by function or in total; nothing if the file is no such report.
[[nodiscard]] std::vector<SavedCount> read_vtune_report(const SavedText& file);
/// The totals in any output of `perf stat`; nothing if the file has none.
[[nodiscard]] std::vector<SavedCount> read_perf_stat(const SavedText& file);

}  // namespace countersign::vtune
