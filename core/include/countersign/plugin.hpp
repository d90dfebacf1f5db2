#pragma once

#include <countersign/backend.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace countersign {

class Experiment;

/// Raised whenever a type that crosses the plugin boundary changes.
inline constexpr std::uint32_t plugin_abi = 3;

/// What a plugin exports as `countersign_plugin`. The loader reads `abi` before it touches anything else.
struct PluginDescriptor {
    std::uint32_t abi;
    /// Set in a backend plugin, whose file is `NAME.so` in a plugin folder.
    std::unique_ptr<CounterBackend> (*make_backend)();
    /// Set in an experiment plugin, whose file is `experiments/NAME.so` in a plugin folder.
    std::unique_ptr<Experiment> (*make_experiment)();
};

/// Finds and loads plugins, each at most once. Plugins are never unloaded. Safe to use from several threads.
class COUNTERSIGN_API Plugins {
public:
    /// Searches `COUNTERSIGN_PLUGIN_PATH`, then the installed folder.
    Plugins();
    /// Searches `folders` first.
    explicit Plugins(std::vector<std::string> folders);

    /// Registers a backend of the embedder's own, which hides any plugin of the same name.
    void add(std::unique_ptr<CounterBackend> backend);
    /// Throws Error if the plugin is missing, stale or lacks its library. The backend lives as long as any copy of
    /// this.
    [[nodiscard]] CounterBackend& backend(const std::string& name) const;
    /// The descriptor in `NAME.so`, where `name` may begin with a folder, as "experiments/chase" does.
    [[nodiscard]] const PluginDescriptor& descriptor(const std::string& name) const;
    /// The file that `backend(name)` comes from; empty for a registered backend.
    [[nodiscard]] std::string path_of(const std::string& name) const;
    /// Registered backends and plugin files, sorted. Nothing is loaded.
    [[nodiscard]] std::vector<std::string> backend_names() const;
    [[nodiscard]] const std::vector<std::string>& folders() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

}  // namespace countersign

/// Exports `Type`, a default-constructible CounterBackend, from a plugin.
#define COUNTERSIGN_BACKEND_PLUGIN(Type)                                                                         \
    extern "C" COUNTERSIGN_API const ::countersign::PluginDescriptor countersign_plugin {                        \
        ::countersign::plugin_abi,                                                                               \
            []() -> std::unique_ptr<::countersign::CounterBackend> { return std::make_unique<Type>(); }, nullptr \
    }
