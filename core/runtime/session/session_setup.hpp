#pragma once

#include <countersign/plan.hpp>

#include <string>
#include <vector>

namespace countersign {

/// Names the private folder through which `stat` and the program's processes talk.
inline constexpr const char* region_folder_variable = "COUNTERSIGN_REGIONS";
/// A program with another version of the library must find it too, and learn from its format that it cannot take part.
inline constexpr const char* setup_file_name = "/offer";
/// Begins the setup and each region file. Raise its number whenever the layout of either changes.
inline constexpr std::uint64_t region_format = 0x4353'5245'4700'0006;

/// The runtime times this event itself. Where a plan has it, it is the last counter, and no backend sees it.
inline constexpr std::string_view elapsed_event = "elapsed";

[[nodiscard]] inline Plan with_elapsed(Plan plan) {
    plan.events.push_back(
        {.name = std::string{elapsed_event}, .terms = {{.counter = static_cast<std::uint32_t>(plan.counters.size())}}});
    plan.counters.push_back({.name = std::string{elapsed_event}});
    return plan;
}

[[nodiscard]] inline bool is_timed(const Plan& plan) {
    return !plan.counters.empty() && plan.counters.back().name == elapsed_event;
}

/// What `stat` tells the program that it runs.
struct SessionSetup {
    std::string backend;
    /// Why the program cannot use that backend, if it cannot.
    std::optional<Obstacle> refusal;
    Plan plan;
    std::vector<std::string> plugin_folders;
    std::string cpu;
    std::vector<std::string> config_folders;

    static constexpr auto fields() {
        return std::tuple{
            field("backend", &SessionSetup::backend), field("refusal", &SessionSetup::refusal),
            field("plan", &SessionSetup::plan),       field("plugin_folders", &SessionSetup::plugin_folders),
            field("cpu", &SessionSetup::cpu),         field("config_folders", &SessionSetup::config_folders)};
    }
};

COUNTERSIGN_API void save_setup(const SessionSetup& setup, const std::string& folder);
/// Throws Error if it is missing or from another version.
[[nodiscard]] COUNTERSIGN_API SessionSetup load_setup(const std::string& folder);

}  // namespace countersign
