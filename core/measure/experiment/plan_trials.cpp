#include "kernel.hpp"
#include "parameters.hpp"
#include "support/default_backends.hpp"
#include "support/lists.hpp"
#include "support/machine.hpp"
#include "trial.hpp"

#include <sched.h>

#include <algorithm>

namespace countersign {
namespace sweep {
namespace {

class TrialPlanner {
public:
    TrialPlanner(const ExperimentDefinition& definition, const StatRequest& measuring, const Context& context)
        : definition_{definition},
          measuring_{measuring},
          context_{context},
          settings_{all_settings(definition.parameters)} {
        if (definition.command.empty()) kernel_ = find_kernel(context.plugins, definition.plugin, definition.kernel);
    }

    std::vector<Trial> plan() {
        if (kernel_ && kernel_->kind == Kernel::Kind::timing) return timing_trials();
        const std::vector<std::string> backends = usable_backends();
        std::vector<Trial> trials;
        std::map<std::pair<Setting, std::string>, std::size_t> baselines;
        for (const Setting& setting : settings_) {
            for (const std::string& backend : backends) {
                Trial trial = counting_trial(setting, backend);
                if (!definition_.baseline.empty()) {
                    Setting idle = definition_.baseline;
                    idle.insert(setting.begin(), setting.end());
                    const auto [known, is_new] = baselines.try_emplace({idle, backend}, trials.size());
                    if (is_new) trials.emplace_back(counting_trial(idle, backend)).is_baseline = true;
                    trial.baseline = known->second;
                }
                trials.push_back(std::move(trial));
            }
        }
        return trials;
    }

private:
    [[nodiscard]] StatRequest request_for(const Setting& setting, const std::string& backend) const {
        StatRequest request = measuring_;
        request.backend = backend;
        if (request.selection.empty()) request.selection = definition_.selection;
        request.command.arguments = kernel_ ? std::vector{kernel_host()} : definition_.command;
        for (std::string& word : request.command.arguments) word = substituted(word, setting);
        for (const auto& [name, value] : definition_.environment)
            request.command.environment[name] = substituted(value, setting);

        // A file that states caches asks for a model. One that only states pages leaves the choice open.
        const bool is_auto = backend == "auto";
        const bool simulates = !is_auto && context_.plugins.backend(backend).traits().simulates;
        if (simulates || is_auto)
            request.caches = completed(request.caches, parse_caches(substituted(definition_.cache, setting)));
        if (simulates && !request.pages) request.pages = definition_.pages;
        return request;
    }

    [[nodiscard]] std::vector<int> cpus_for(bool simulates) const {
        if (definition_.pin == "none") return {};
        if (definition_.pin != "auto") return parse_cpu_list(definition_.pin);
        // A model's counts do not depend on the CPU, and it is faster with two.
        return simulates ? std::vector<int>{} : std::vector{home_cpu_};
    }

    [[nodiscard]] KernelInput input_for(const Setting& setting) const {
        KernelInput input{.parameters = setting};
        if (const Interrupt* const interrupt = measuring_.interrupt)
            input.interrupted = [interrupt] { return interrupt->requested(); };
        return input;
    }

    std::vector<Trial> timing_trials() {
        if (!measuring_.selection.empty() || !definition_.selection.empty() || measuring_.pages ||
            measuring_.caches != Caches{} || !measuring_.cpu.empty() ||
            definition_.backends != std::vector<std::string>{"auto"})
            throw Error{"experiment '" + definition_.name + "' times this machine and counts nothing",
                        "leave out backends, events, --cpu and simulator options"};
        std::vector<Trial> trials;
        for (const Setting& setting : settings_) {
            Trial& trial = trials.emplace_back(Trial{.setting = setting,
                                                     .warmups = definition_.warmups.value_or(0),
                                                     .repeats = definition_.repeats.value_or(1),
                                                     .cpus = cpus_for(false)});
            trial.once = [kernel = *kernel_, input = input_for(setting), cpus = trial.cpus,
                          cpu = context_.catalog.host_cpu()] {
                Run run = run_timing_kernel(kernel, input, cpus);
                run.machine.cpu = cpu;
                return run;
            };
        }
        return trials;
    }

    /// The backends by their real names. Throws unless each counts something, and some backend each named event.
    std::vector<std::string> usable_backends() {
        std::vector<std::string> names;
        std::map<std::string, std::size_t> refusals;
        for (const std::string& wanted : definition_.backends) {
            const Measurement measurement{request_for(settings_.front(), wanted), context_};
            const std::string name{measurement.backend().name()};
            const Schedule& schedule = measurement.schedule();
            if (kernel_ && !measurement.backend().traits().snapshots)
                throw Error{"backend '" + name + "' cannot count regions, which kernels need",
                            "use another, such as " + default_backend(Role::simulation)};
            for (const UncountableEvent& event : schedule.uncountable) {
                const bool named = event.named && !measuring_.selection.empty();
                if (schedule.uncountable.size() == schedule.events.size() ||
                    (named && ++refusals[event.name] == definition_.backends.size()))
                    throw Error{event.why.within(name + " cannot count '" + event.name + "'")};
            }
            if (!measurement.choice_reason().empty()) choice_ = measurement.choice_reason();
            add_once(names, name);
        }
        return names;
    }

    Trial counting_trial(const Setting& setting, const std::string& backend) {
        const bool simulates = context_.plugins.backend(backend).traits().simulates;
        const bool noisy = !simulates && !kernel_;
        Trial trial{.setting = setting,
                    .backend = backend,
                    .warmups = definition_.warmups.value_or(noisy ? 1 : 0),
                    .repeats = definition_.repeats.value_or(noisy ? 5 : 1),
                    .cpus = cpus_for(simulates)};
        StatRequest request = request_for(setting, backend);
        request.command.cpus = trial.cpus;
        trial.once = [request, context = context_, &definition = definition_, input = input_for(setting), simulates,
                      choice = choice_]() mutable {
            const Measurement measurement{request, context};
            const Schedule& schedule = measurement.schedule();
            if (definition.command.empty()) {
                const Plan& plan = schedule.passes.front();
                input.events = schedule.events;
                input.caches = simulates ? plan.caches : completed(host_caches(), schedule.caches);
                if (simulates) input.simulated_pages = plan.pages;
            }
            Run run = definition.command.empty() ? run_counting_kernel(definition, input, request, context)
                                                 : measurement.once();
            if (!choice.empty()) run.settings[setting_key::backend_choice] = choice;
            return run;
        };
        return trial;
    }

    const ExperimentDefinition& definition_;
    const StatRequest& measuring_;
    const Context& context_;
    std::vector<Setting> settings_;
    std::optional<Kernel> kernel_;
    std::string choice_;
    /// The scheduler put us on a CPU that was free.
    int home_cpu_ = std::max(0, ::sched_getcpu());
};

}  // namespace

std::vector<Trial> plan_trials(const ExperimentDefinition& definition, const StatRequest& measuring,
                               const Context& context) {
    return TrialPlanner{definition, measuring, context}.plan();
}

}  // namespace sweep

void check_experiment_file(const std::string& path, const Context& context) {
    const ExperimentDefinition definition = read_experiment(path);
    try {
        if (definition.command.empty()) (void)find_kernel(context.plugins, definition.plugin, definition.kernel);
        // Names are checked, not whether this machine can count them: the file may be meant for another.
        for (const std::string& backend : definition.backends)
            (void)context.catalog.schedule(
                {.selection = definition.selection},
                context.plugins.backend(backend == "auto" ? default_backend(Role::hardware) : backend));
    } catch (const Error& error) {
        throw Error{error.obstacle().within(path)};
    }
}

}  // namespace countersign
