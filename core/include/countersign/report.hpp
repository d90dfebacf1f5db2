#pragma once

#include <countersign/run.hpp>

#include <string>

namespace countersign {

/// Any saved run for a terminal, with the first `top` of the user's sites, its functions and objects (by default, up to
/// ten that weigh over 0.5%). `ranking` is the event that they are in order of, after `sort_hotspots`; empty for the
/// run's own.
[[nodiscard]] COUNTERSIGN_API std::string report_table(const Run& run, bool colour, std::optional<std::size_t> top = {},
                                                       const std::string& ranking = {});
/// Any saved run as one page that needs no other file and no network.
[[nodiscard]] COUNTERSIGN_API std::string report_html(const Run& run, const std::string& ranking = {});
/// A row per site, line of the user's, function and object if the run has any, else the rows of its experiment or of
/// `to_csv`.
[[nodiscard]] COUNTERSIGN_API std::string report_csv(const Run& run);

// The call paths for other tools. Each throws Error if the run has no sites.
/// In Callgrind's format, for KCachegrind.
[[nodiscard]] COUNTERSIGN_API std::string report_callgrind(const Run& run);
/// For flame graphs, a line each: functions from the outermost, joined by ';', a space, and the count of `event`.
[[nodiscard]] COUNTERSIGN_API std::string report_folded(const Run& run, const std::string& event = {});
/// In pprof's format, compressed. It has every event, and opens on `ranking`.
[[nodiscard]] COUNTERSIGN_API std::string report_pprof(const Run& run, const std::string& ranking = {});

}  // namespace countersign
