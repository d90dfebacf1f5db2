#include <countersign/plugin.hpp>
#include "support/installed.hpp"
#include "support/text.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <mutex>
#include <set>

namespace countersign {
namespace {

const PluginDescriptor& load_descriptor(const std::string& path) {
    const auto unusable = [&](const std::string& why, const std::string& remedy) {
        return Error{"plugin '" + path + "' " + why, remedy};
    };
    // Never unloaded: the objects and exit handlers of a plugin, or of its tool's library, may outlive any owner.
    void* library = ::dlopen(path.c_str(), RTLD_NOW);
    if (library == nullptr)
        throw unusable(std::string{"does not load: "} + ::dlerror(),
                       "install the library that it needs, or rebuild it");
    const void* descriptor = ::dlsym(library, "countersign_plugin");
    if (descriptor == nullptr) throw unusable("exports no countersign_plugin", "remove it from the plugin folder");
    if (const std::uint32_t abi = *static_cast<const std::uint32_t*>(descriptor); abi != plugin_abi)
        throw unusable(
            "is stale: it has ABI " + std::to_string(abi) + " and this countersign has " + std::to_string(plugin_abi),
            "rebuild it against this version, or remove it");
    return *static_cast<const PluginDescriptor*>(descriptor);
}

}  // namespace

struct Plugins::State {
    std::vector<std::string> folders;
    std::recursive_mutex mutex;
    std::map<std::string, std::unique_ptr<CounterBackend>> loaded;
    std::map<std::string, std::unique_ptr<CounterBackend>> registered;
};

Plugins::Plugins() : Plugins{std::vector<std::string>{}} {}

Plugins::Plugins(std::vector<std::string> folders) : state_{std::make_shared<State>()} {
    for (std::string& folder : split(environment_variable("COUNTERSIGN_PLUGIN_PATH"), ':'))
        folders.push_back(std::move(folder));
    folders.push_back(install_root() + "/lib/countersign");
    for (const std::string& folder : folders) state_->folders.push_back(std::filesystem::absolute(folder));
}

void Plugins::add(std::unique_ptr<CounterBackend> backend) {
    const std::scoped_lock lock{state_->mutex};
    const std::string name{backend->name()};
    if (!state_->registered.try_emplace(name, std::move(backend)).second)
        throw Error{"backend '" + name + "' is already registered", "give each backend its own name"};
}

CounterBackend& Plugins::backend(const std::string& name) const {
    const std::scoped_lock lock{state_->mutex};
    if (const auto own = state_->registered.find(name); own != state_->registered.end()) return *own->second;
    if (const auto known = state_->loaded.find(name); known != state_->loaded.end()) return *known->second;
    if (name.find('/') != std::string::npos || path_of(name).empty()) {
        const std::vector<std::string> names = backend_names();
        throw Error{
            "there is no backend '" + name + "' in " + joined(folders(), ", "),
            did_you_mean(name, names,
                         "use one of " + joined(names, ", ") + ", or install its library and build countersign again")};
    }
    const auto make = descriptor(name).make_backend;
    if (make == nullptr) throw Error{"plugin '" + path_of(name) + "' holds no backend", "remove it from that folder"};
    return *state_->loaded.emplace(name, make()).first->second;
}

const PluginDescriptor& Plugins::descriptor(const std::string& name) const {
    const std::string path = path_of(name);
    if (path.empty())
        throw Error{"there is no plugin '" + name + ".so' in " + joined(folders(), ", "),
                    "add its folder to COUNTERSIGN_PLUGIN_PATH"};
    return load_descriptor(path);
}

std::string Plugins::path_of(const std::string& name) const {
    const std::scoped_lock lock{state_->mutex};
    if (state_->registered.contains(name)) return {};
    std::error_code error;
    for (const std::string& folder : folders())
        if (std::string path = folder + '/' + name + ".so"; std::filesystem::exists(path, error)) return path;
    return {};
}

std::vector<std::string> Plugins::backend_names() const {
    const std::scoped_lock lock{state_->mutex};
    std::set<std::string> names;
    for (const auto& [name, backend] : state_->registered) names.insert(name);
    std::error_code error;
    for (const std::string& folder : folders())
        for (const auto& entry : std::filesystem::directory_iterator{folder, error})
            if (entry.path().extension() == ".so") names.insert(entry.path().stem());
    return {names.begin(), names.end()};
}

const std::vector<std::string>& Plugins::folders() const { return state_->folders; }

}  // namespace countersign
