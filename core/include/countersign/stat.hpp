#pragma once

#include <countersign/catalog.hpp>
#include <countersign/plugin.hpp>
#include <countersign/run.hpp>

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace countersign {

/// Where backends and configs come from.
struct Context {
    Plugins plugins;
    Catalog catalog;
};

/// Lets a signal handler or another thread end a measurement early. What was counted so far is still returned.
class COUNTERSIGN_API Interrupt {
public:
    /// Starts no further repeat, and ends the counting of a process or of CPUs. Async-signal-safe.
    void request() noexcept;
    /// Passes `signal` on to the command that is running. Async-signal-safe.
    void forward(int signal) noexcept;
    [[nodiscard]] bool requested() const noexcept { return requested_; }

private:
    friend class InterruptWatch;
    void wake() noexcept;

    std::atomic<bool> requested_{false};
    std::atomic<std::uint64_t> pending_signals_{0};
    std::atomic<int> wake_descriptor_{-1};
};

class RepeatableInput;

/// A program to run.
struct Command {
    std::vector<std::string> arguments;
    /// Variables to set on top of the inherited environment.
    std::map<std::string, std::string> environment;
    /// The CPUs to pin it to; empty to leave it free.
    std::vector<int> cpus;
    /// Files to open as its standard streams, afresh for each run; empty to inherit ours.
    std::string input_path;
    std::string output_path;
    std::string error_path;
    /// The library sets this where it repeats the command, to give every run the same input.
    RepeatableInput* input = nullptr;
};

struct StatRequest : ScheduleRequest {
    Command command;
    std::string backend = "auto";
    std::uint32_t repeats = 1;

    /// Simulator options. Levels left out come from `cpu`, else from this machine.
    Caches caches;
    std::optional<Pages> pages;
    /// The ranks on one machine divide its last level, unless `caches` already is one rank's share.
    bool caches_are_per_rank = false;
    /// Under a simulator, also run the command natively once and report that run's `elapsed`.
    bool time_natively = false;

    /// Count this running process, or all that runs on these CPUs. A command then only says for how long.
    std::optional<pid_t> pid;
    std::vector<int> cpus;
    std::optional<std::chrono::duration<double>> duration;

    /// Read the counters this often. Each interval's rows go to `on_intervals` as a run of their own, several at a
    /// time if they are short, or into the result if that is not set.
    std::optional<std::chrono::nanoseconds> interval;
    std::function<void(std::span<const Run>)> on_intervals;

    /// Also find the sites and objects behind the counts, as `record` does.
    bool attributes = false;
    /// With that, on a simulator: give each thread sites of its own.
    bool per_thread = false;
    /// And there, the program's own allocators, whose blocks become objects.
    std::vector<NamedAllocator> allocators;
    /// On a sampling backend, the region whose samples to tell apart. Its markers then cost two system calls each.
    std::optional<std::string> sampled_region;
    /// On a sampling backend, one sample per this many events; empty for a default that suits each event.
    std::optional<std::uint64_t> period;
    /// False to leave the program's markers idle, so that their cost is not in the totals.
    bool regions = true;
    /// This process's place in a parallel job; see `rank_from_environment`.
    std::optional<Rank> rank;
    Interrupt* interrupt = nullptr;

    /// Whether a running process or whole CPUs are counted, and not the command.
    [[nodiscard]] bool attaches() const { return pid || !cpus.empty(); }
};

/// Counts a command, a process or CPUs. Throws Error, before any program starts, if a named event cannot be counted,
/// and LaunchError if the program cannot be started.
[[nodiscard]] COUNTERSIGN_API Run stat(StatRequest request, const Context& context = {});

/// A request that has been resolved and checked once, and can be run many times.
class COUNTERSIGN_API Measurement {
public:
    /// Chooses the backend and plans. Events that it cannot count are not an error here: see `schedule()`.
    Measurement(StatRequest request, Context context);

    [[nodiscard]] const CounterBackend& backend() const { return *backend_; }
    [[nodiscard]] const Schedule& schedule() const { return schedule_; }
    /// Why `auto` chose that backend; empty if the request named it.
    [[nodiscard]] std::string choice_reason() const { return blank_.setting(setting_key::backend_choice); }
    /// Runs the command once per pass. The result has no metrics yet: see `combine_repeats` and `compute_metrics`.
    [[nodiscard]] Run once() const;

private:
    [[nodiscard]] bool wants_elapsed() const;

    StatRequest request_;
    Context context_;
    CounterBackend* backend_ = nullptr;
    Schedule schedule_;
    /// What is known before any run: the machine, the simulated caches and the metrics' recipes.
    Run blank_;
};

/// What Open MPI, MPICH or Slurm say about this process; nothing outside a parallel job.
[[nodiscard]] COUNTERSIGN_API std::optional<Rank> rank_from_environment();
/// `pattern` with %r, %h, %p and %% replaced by rank, host, pid and %. Where the ranks of a job would otherwise share a
/// file, the rank goes before the extension.
[[nodiscard]] COUNTERSIGN_API std::string output_path_for(const std::string& pattern, const std::optional<Rank>& rank);

}  // namespace countersign
