#include "config_files.hpp"
#include "support/installed.hpp"
#include "support/text.hpp"

#include <filesystem>

namespace countersign {
namespace {

/// A folder that was asked for by name and would be ignored is a mistake.
void require_config_folder(const std::string& folder) {
    std::error_code ignored;
    if (!std::filesystem::is_directory(folder, ignored))
        throw Error{"config folder '" + folder + "' is no folder", "give the one that holds cpus/ or sets/"};
    const auto has = [&](const char* part) { return std::filesystem::exists(folder + part, ignored); };
    if (!has("/cpus") && !has("/sets") && !has("/experiments") && !yaml_files_in(folder).empty())
        throw Error{"config folder '" + folder + "' has its YAML files at the top, where none is read",
                    "move them into its cpus/, sets/ or experiments/"};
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

}  // namespace

std::string user_config_folder() {
    // The XDG specification has a relative path ignored, which also keeps the working directory out.
    if (const std::string configs = environment_variable("XDG_CONFIG_HOME"); configs.starts_with('/'))
        return configs + "/countersign";
    const std::string home = environment_variable("HOME");
    return home.starts_with('/') ? home + "/.config/countersign" : "";
}

Catalog::Catalog(std::vector<std::string> folders)
    : configs_{std::make_shared<ConfigFiles>(search_path(std::move(folders)))} {}

Catalog::Catalog(std::vector<std::string> folders, CpuIdentity identity, PmuState pmu) : Catalog{std::move(folders)} {
    configs_->describe_machine(std::move(identity), std::move(pmu));
}

const std::vector<std::string>& Catalog::folders() const { return configs_->folders(); }

std::string Catalog::host_cpu() const {
    const auto lock = configs_->lock();
    return configs_->host_files().front()->name;
}

std::string Catalog::unmeasured_host_cpu() const {
    const auto lock = configs_->lock();
    return configs_->host_files(false).front()->name;
}

bool Catalog::knows_host() const { return !is_generic(unmeasured_host_cpu()); }

}  // namespace countersign
