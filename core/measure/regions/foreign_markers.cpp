#include "foreign_markers.hpp"

#include "command_search.hpp"
#include "support/installed.hpp"
#include "support/text.hpp"

#include <filesystem>

namespace countersign {
namespace {

constexpr std::array<std::string_view, 4> foreign_symbols{"likwid_markerStartRegion", "likwid_markerstartregion",
                                                          "PAPI_hl_region_begin", "papif_hl_region_begin"};

bool runs_program_with(std::span<const std::string_view> symbols, const Launch& launch) {
    return names_program(launch, [&](const std::string& path) { return links_any_of(path, symbols); });
}

/// A preloaded library changes the counts of every process that loads it, so it is only for commands that need it.
bool wants_interception(const Launch& launch) {
    const std::string choice = environment_variable("COUNTERSIGN_FOREIGN_MARKERS");
    if (choice == "always" || choice == "never") return choice == "always";
    if (!choice.empty() && choice != "auto")
        throw Error{"COUNTERSIGN_FOREIGN_MARKERS is '" + choice + "'", "set it to auto, always or never"};
    return runs_program_with(foreign_symbols, launch);
}

void append_to_variable(Launch& launch, const char* name, const std::string& item) {
    std::string& value = launch.environment.try_emplace(name, environment_variable(name)).first->second;
    value += value.empty() ? item : ':' + item;
}

}  // namespace

bool has_markers(const Launch& launch) {
    static constexpr std::array<std::string_view, 1> own_library{"libcountersign.so"};
    return wants_interception(launch) || runs_program_with(own_library, launch);
}

void intercept_foreign_markers(Launch& launch) {
    const std::string folder = install_root() + "/libexec/countersign";
    const std::string library = "libcountersign_foreign_markers.so";
    if (!wants_interception(launch) || !std::filesystem::exists(folder + '/' + library)) return;
    // The loader splits LD_PRELOAD at spaces, but not LD_LIBRARY_PATH.
    const bool spaced = folder.find(' ') != std::string::npos;
    if (spaced) append_to_variable(launch, "LD_LIBRARY_PATH", folder);
    append_to_variable(launch, "LD_PRELOAD", spaced ? library : folder + '/' + library);
    // AddressSanitizer wants to be the first library, for the sake of functions that ours does not define.
    append_to_variable(launch, "ASAN_OPTIONS", "verify_asan_link_order=0");
}

}  // namespace countersign
