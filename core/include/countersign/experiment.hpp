#pragma once

#include <countersign/finding.hpp>
#include <countersign/geometry.hpp>
#include <countersign/plugin.hpp>

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace countersign {

/// What one run of a kernel is given.
struct KernelInput {
    Setting parameters;
    /// Given to counting kernels only, so that nothing but timing can be behind a timing kernel's findings:
    /// the events being counted, and the caches that are simulated or that the system claims.
    std::vector<std::string> events;
    Caches caches;
    /// Set exactly when the kernel runs under a simulator.
    std::optional<Pages> simulated_pages;
    /// True once the user has asked to stop. A timing kernel then returns what it has.
    std::function<bool()> interrupted = [] { return false; };

    /// A parameter that holds a count or a size such as "32M" or "2^19". Throws Error if it is absent or out of range.
    [[nodiscard]] std::uint64_t whole(const std::string& name, std::uint64_t least, std::uint64_t most) const {
        if (!parameters.contains(name))
            throw Error{"the kernel needs parameter '" + name + "'",
                        "add it under 'parameters:' in the experiment's file"};
        std::optional<std::uint64_t> number;
        try {
            const std::string& text = parameters.at(name);
            constexpr std::uint64_t largest_exponent = 63;
            number = text.starts_with("2^") ? std::uint64_t{1} << std::min(parse_size(text.substr(2)), largest_exponent)
                                            : parse_size(text);
        } catch (const Error&) {
            number.reset();  // the message below names the parameter too
        }
        if (number && *number >= least && *number <= most) return *number;
        throw Error{"parameter '" + name + "' cannot be '" + parameters.at(name) + "'",
                    "give a whole number from " + format_size(least) + " to " + format_size(most)};
    }
};

struct KernelOutput : ExperimentResults {
    std::vector<std::string> caveats;
};

struct Kernel {
    enum class Kind : std::uint8_t {
        /// Runs in a child process under each backend, and uses markers or `Counters`.
        counting,
        /// Times itself, on a pinned thread, with no backend.
        timing
    };
    std::string name;
    Kind kind = Kind::counting;
    /// Throws Error for a bad parameter.
    std::function<KernelOutput(const KernelInput&)> run;
};

/// A plugin's kernels. An experiment's YAML file names one and says what to sweep and count.
class COUNTERSIGN_API Experiment {
public:
    virtual ~Experiment() = default;
    [[nodiscard]] virtual std::vector<Kernel> kernels() const = 0;
};

/// Loads `experiments/PLUGIN.so`. Throws Error if it is missing or has no such kernel.
[[nodiscard]] COUNTERSIGN_API Kernel find_kernel(const Plugins& plugins, const std::string& plugin,
                                                 const std::string& name);

}  // namespace countersign

/// Exports `Type`, a default-constructible Experiment, from a plugin.
#define COUNTERSIGN_EXPERIMENT_PLUGIN(Type)                                                         \
    extern "C" COUNTERSIGN_API const ::countersign::PluginDescriptor countersign_plugin {           \
        ::countersign::plugin_abi, nullptr,                                                         \
            []() -> std::unique_ptr<::countersign::Experiment> { return std::make_unique<Type>(); } \
    }
