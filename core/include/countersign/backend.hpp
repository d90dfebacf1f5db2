#pragma once

#include <countersign/plan.hpp>
#include <countersign/profile.hpp>
#include <countersign/settings.hpp>

#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

// A backend supplies running totals for the counters of a `Plan`, and nothing else. Starting the program, scaling,
// regions, threads, repeats, symbols and metrics belong to the core. `Traits` says which abilities a backend has, and
// the core decides by those alone.

namespace countersign {

/// How the core will start the program. A backend may change it before the fork.
struct Launch {
    /// The file to execute, already found on PATH and checked. A backend that wraps the program replaces it.
    std::string executable;
    std::vector<std::string> arguments;
    /// Variables to set on top of the inherited environment.
    std::map<std::string, std::string> environment;
    /// The CPUs to pin the program to; empty to leave it free.
    std::vector<int> cpus;
    /// A private folder for the backend's files. The core removes it after the run. If countersign is killed, any
    /// folder beside it whose name is this one's, a dot and more is removed too.
    std::string scratch;
};

struct Target {
    enum class Kind : std::uint8_t {
        /// `pid` is a child that is held before `exec` until `Counting::start` returns.
        command,
        /// `pid` is already running, perhaps with many threads.
        process,
        /// Everything that runs on `cpus`.
        cpus
    };
    Kind kind = Kind::command;
    pid_t pid = 0;
    std::vector<int> cpus;
};

/// A region that the backend counted itself, since its markers speak to it alone.
struct BackendRegion {
    std::string name;
    std::uint64_t calls = 0;
    /// One per counter of the plan.
    std::vector<Tally> tallies;
};

/// What a backend knows once the target has ended, besides the totals.
struct Outcome {
    /// Counters without a usable total, by index in the plan.
    std::map<std::size_t, Obstacle> missing;
    /// One-line facts that limit this run.
    std::vector<std::string> caveats;
    /// Conditions of the measurement, saved in the run: see `setting_key`.
    std::map<std::string, std::string> settings;
    /// The time that a wrapping backend took before the program began; `elapsed` leaves it out.
    std::uint64_t preamble_ns = 0;
    /// Only from `CounterBackend::attribute`.
    Profile profile;
    std::vector<BackendRegion> regions;
};

/// One measurement of one target. The core calls `prepare` (for a command), `start`, `read` any number of times,
/// `finish` once the target has ended, and `read` again for the totals. Destroying it early must leave nothing behind.
class COUNTERSIGN_API Counting {
public:
    virtual ~Counting() = default;
    virtual void prepare(Launch& /*launch*/) {}
    /// Returns when counting is ready, or throws Error; a command then never runs.
    virtual void start(const Target& /*target*/) {}
    /// `exit_status` is the command's, 128 + signal if it was killed, and 0 for other targets.
    virtual Outcome finish(int /*exit_status*/) { return {}; }
    /// Running totals, one per counter of the plan; for `Target::Kind::cpus`, one such row per CPU, end to end.
    virtual std::vector<Tally> read() = 0;
};

enum class Coverage : std::uint8_t { thread, process };

/// Open, running counters inside the measured program, for the thread that created them or for its whole process.
class COUNTERSIGN_API Snapshotter {
public:
    virtual ~Snapshotter() = default;
    /// Writes the running totals, one per counter of the plan; false if they are lost. This is the markers' hot path.
    virtual bool read(std::span<Tally> totals) noexcept = 0;
    /// Why the last read failed, if the backend knows, and what to do about it.
    [[nodiscard]] virtual std::string why_lost() const { return {}; }
    [[nodiscard]] virtual std::string remedy_for_loss() const { return {}; }
    /// Whether its counters stay on the PMU, where they may displace those that count the whole command.
    [[nodiscard]] virtual bool is_pinned() const noexcept { return false; }
    /// Like `read`, but any thread may call it, and the times running are current. With it, the core can add to the
    /// command's totals what pinned counters counted in their place.
    virtual bool read_with_times(std::span<Tally> /*totals*/) noexcept { return false; }
};

/// One count from a file that another tool saved.
struct SavedCount {
    /// As the file spells it.
    std::string event;
    /// The function or other part of the program; empty for the total.
    std::optional<std::string> region;
    /// A `reason` beside a number is an assumption that the reader made, and becomes a caveat.
    Value value;
};

/// What a backend is, and which of the abilities below it has.
struct Traits {
    /// Wants encodings from the CPU file, and only works with this machine's.
    bool programs_hardware = false;
    /// Wants portable names and a cache geometry; its values are `simulated`.
    bool simulates = false;
    /// Accepts a plan of several groups and reports the time that each ran.
    bool multiplexes = false;
    /// How many general counters it can use, if that may be fewer than the CPU has.
    std::optional<std::uint32_t> counter_limit = std::nullopt;
    Scope scope = Scope::task;

    bool counts_commands = false;
    bool counts_processes = false;
    bool counts_cpus = false;
    /// `Counting::read` gives current totals while the target runs.
    bool reads_live = false;
    bool snapshots = false;
    bool attributes = false;
    bool loads = false;

    /// How a model places pages unless it is told otherwise.
    Pages default_pages = Pages::scattered;
};

/// A way to count events. Each ability that a backend lacks throws Error by default.
class COUNTERSIGN_API CounterBackend {
public:
    virtual ~CounterBackend() = default;
    /// The name used in YAML and on the command line; stable across releases.
    [[nodiscard]] virtual std::string_view name() const noexcept = 0;
    /// One line for `list backends`.
    [[nodiscard]] virtual std::string_view summary() const noexcept = 0;
    [[nodiscard]] virtual Traits traits() const = 0;
    /// Why this machine cannot use the backend, or nothing if it can; leaves no counter open.
    [[nodiscard]] virtual std::optional<Obstacle> why_unavailable() const { return std::nullopt; }
    /// Why it cannot really count `counter` here, or nothing if it can.
    [[nodiscard]] virtual std::optional<Obstacle> why_not(const Counter& counter) const = 0;
    /// Counts `do_known_work` with `counters`, which fit the PMU together, and gives the indexes of those that ran and
    /// read 0. A hypervisor that filters an event lets it open and run, so nothing else gives it away. One that cannot
    /// be tried just now is not among them.
    [[nodiscard]] virtual std::vector<std::size_t> silent_among(std::span<const Counter> /*counters*/) const {
        return {};
    }
    /// What the tool programs for `counter`, even for one that goes by the tool's own name; nothing if unknown.
    [[nodiscard]] virtual std::optional<Encoding> encoding_of(const Counter& counter) const { return counter.encoding; }
    /// The events that one of the tool's own group names stands for; empty if `name` is no such group.
    [[nodiscard]] virtual std::vector<std::string> members_of(std::string_view /*name*/) const { return {}; }
    /// What the tool behind this backend itself counts as "LLC misses" on this machine, with its encoding if known.
    [[nodiscard]] virtual std::optional<Counter> own_llc_misses() const { return std::nullopt; }

    [[nodiscard]] virtual std::unique_ptr<Counting> count(const Plan& plan);
    /// Like `count`, and the outcome carries a profile.
    [[nodiscard]] virtual std::unique_ptr<Counting> attribute(const Plan& plan);
    /// Opens all of the plan's counters or throws. Any number of threads may call it at once.
    [[nodiscard]] virtual std::unique_ptr<Snapshotter> snapshot(const Plan& plan, Coverage coverage);
    [[nodiscard]] virtual std::vector<SavedCount> load(const std::string& path);
};

}  // namespace countersign
