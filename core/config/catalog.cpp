#include "host.hpp"
#include "plan/planner.hpp"
#include "support/installed.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <filesystem>

namespace countersign {
namespace {

/// A folder that was asked for by name and would be ignored is a mistake.
void require_config_folder(const std::string& folder) {
    std::error_code ignored;
    if (!std::filesystem::is_directory(folder, ignored))
        throw Error{Obstacle{"config folder '" + folder + "' is no folder", "give the one that holds cpus/ or sets/"}};
    const auto has = [&](const char* part) { return std::filesystem::exists(folder + part, ignored); };
    if (!has("/cpus") && !has("/sets") && !has("/experiments") && !yaml_files_in(folder).empty())
        throw Error{Obstacle{"config folder '" + folder + "' has its YAML files at the top, where none is read",
                             "move them into its cpus/, sets/ or experiments/"}};
}

std::vector<std::string> search_path(std::vector<std::string> folders) {
    for (const std::string& folder : folders) require_config_folder(folder);
    for (std::string& folder : split(environment_variable("COUNTERSIGN_CONFIG_PATH"), ':')) {
        // As in PATH, a folder that is not there does no harm.
        if (std::error_code ignored; std::filesystem::is_directory(folder, ignored)) require_config_folder(folder);
        folders.push_back(std::move(folder));
    }
    if (std::string own = user_config_folder(); !own.empty()) folders.push_back(std::move(own));
    folders.push_back(install_root() + "/share/countersign");
    return folders;
}

void require_this_machine(Library& library, const Heading& heading, const CounterBackend& backend) {
    const std::vector<CpuMatch>& matches = library.cpu(heading).matches;
    if (matches.empty() ||
        std::ranges::any_of(matches, [&](const CpuMatch& match) { return fits(match, library.identity()); }))
        return;
    throw Error{Obstacle{"CPU '" + heading.name + "' is not this machine's, which is " +
                             match_text(library.identity()) + ", and backend '" + std::string{backend.name()} +
                             "' would count other events by its codes",
                         "leave out --cpu, or use -b simulator"}};
}

}  // namespace

std::string user_config_folder() {
    // The XDG specification has a relative path ignored, which also keeps the working directory out.
    if (const std::string configs = environment_variable("XDG_CONFIG_HOME"); configs.starts_with('/'))
        return configs + "/countersign";
    const std::string home = environment_variable("HOME");
    return home.starts_with('/') ? home + "/.config/countersign" : "";
}

Catalog::Catalog(std::vector<std::string> folders)
    : library_{std::make_shared<Library>(search_path(std::move(folders)))} {}

Catalog::Catalog(std::vector<std::string> folders, CpuIdentity identity, PmuState pmu) : Catalog{std::move(folders)} {
    library_->describe_machine(std::move(identity), std::move(pmu));
}

const std::vector<std::string>& Catalog::folders() const { return library_->folders(); }

std::string Catalog::host_cpu() const {
    const auto lock = library_->lock();
    return library_->host_files().front()->name;
}

std::string Catalog::unmeasured_host_cpu() const {
    const auto lock = library_->lock();
    return library_->host_files(false).front()->name;
}

bool Catalog::knows_host() const { return !is_generic(unmeasured_host_cpu()); }

Schedule Catalog::schedule(const ScheduleRequest& request, const CounterBackend& backend) const {
    const auto lock = library_->lock();
    const Traits traits = backend.traits();
    const std::vector<const Heading*> files =
        request.cpu.empty() ? library_->host_files() : std::vector{&library_->heading_named(request.cpu)};
    const Heading& heading = *files.front();
    if (!request.cpu.empty() && traits.programs_hardware) require_this_machine(*library_, heading, backend);

    Wishes wishes{{*library_, heading, traits.simulates ? CountSource::simulation : CountSource::hardware}};
    wishes.add(request.selection, [&](const std::string& name) { return backend.members_of(name); });
    Schedule schedule = plan_schedule(wishes, *library_, request, backend);
    schedule.cpu = heading.name;
    if (!traits.programs_hardware) {
        schedule.caches = library_->cpu(heading).caches;
        schedule.caches_measured = library_->cpu(heading).caches_measured;
    }
    if (files.size() > 1)
        schedule.caveats.push_back(heading.path + " and " + files[1]->path +
                                   " both match this machine, and the first is used; remove one, or choose with --cpu");
    return schedule;
}

}  // namespace countersign
