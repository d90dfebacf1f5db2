#pragma once

#include "support/files.hpp"

#include <string>
#include <vector>

// What the plugin, its launcher and the measured program share, through the run's private folder.

namespace countersign::likwid {

/// Names that folder in the program's environment.
inline constexpr const char* folder_variable = "COUNTERSIGN_LIKWID_FOLDER";
/// The plugin listens here for the keeper, the process that holds the counters for the whole command.
inline constexpr const char* report_socket = "likwid-report";
/// The keeper listens here for a program that is about to restart the counters for its regions.
inline constexpr const char* handover_socket = "likwid-handover";

/// What to program, and where.
struct Setup {
    std::vector<int> cpus;
    /// One of each per counter of the plan: its `key_of`, and "EVENT:COUNTER[:OPTION...]".
    std::vector<std::string> keys;
    std::vector<std::string> events;

    void save(const std::string& folder) const;
    [[nodiscard]] static Setup load(const std::string& folder);
};

/// These two throw Error.
[[nodiscard]] Descriptor listen_at(const std::string& folder, const std::string& name);
[[nodiscard]] Descriptor connect_to(const std::string& folder, const std::string& name);
/// Empty if nobody is waiting.
[[nodiscard]] Descriptor accept_from(const Descriptor& listener);

}  // namespace countersign::likwid
