#pragma once

#include <countersign/backend.hpp>
#include <countersign/run.hpp>
#include <countersign/schedule.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace countersign {

/// What a processor says it is. x86 has a vendor, family, model and stepping; Arm an implementer and a part.
struct CpuIdentity {
    std::string vendor;
    std::uint32_t family = 0;
    std::uint32_t model = 0;
    std::uint32_t stepping = 0;
    std::uint32_t implementer = 0;
    std::uint32_t part = 0;
};

/// The state of a machine's PMU that decides what fits on it.
struct PmuState {
    bool smt = false;
    /// The kernel's NMI watchdog holds a counter.
    bool watchdog = false;
    /// How many general counters the processor or the kernel says there are.
    std::optional<std::uint32_t> counters;
    /// The PMUs of the kinds of core that are online, such as "cpu_core" and "cpu_atom" on a hybrid CPU.
    std::vector<std::string> pmus;
    /// An event may open, run and never count, as in a virtual machine.
    bool may_filter = false;
};

/// `$XDG_CONFIG_HOME/countersign` or `~/.config/countersign`; empty if neither variable is set.
[[nodiscard]] COUNTERSIGN_API std::string user_config_folder();

[[nodiscard]] COUNTERSIGN_API CpuIdentity host_identity();
/// The value of `match:` in a CPU file for such processors.
[[nodiscard]] COUNTERSIGN_API std::string match_text(const CpuIdentity& identity);
/// A CPU file for such processors to fill in, which passes `check` as it is. `base` is the file that it extends.
[[nodiscard]] COUNTERSIGN_API std::string starter_cpu_file(const CpuIdentity& identity,
                                                           const std::string& base = "generic");

/// One line of `list`.
struct CatalogEntry {
    std::string name;
    /// For an event "portable" or "native", for a metric its kind, and for a CPU "this machine" or nothing.
    std::string kind;
    std::string description;
    /// An event's encoding, a metric's formula, a set's members or the processors that a CPU file matches.
    std::string definition;
    std::string file;
};

/// What `check` found.
struct Problem {
    /// "FILE:LINE: cause; remedy".
    std::string message;
    /// The file works, though perhaps not as its author hopes.
    bool only_warning = false;
};

class ConfigFiles;

/// CPUs, sets and metrics, read from YAML as they are needed. Safe to use from several threads.
class COUNTERSIGN_API Catalog {
public:
    /// Searches `folders`, then `COUNTERSIGN_CONFIG_PATH`, `$XDG_CONFIG_HOME/countersign` and the installed folder.
    explicit Catalog(std::vector<std::string> folders);
    Catalog() : Catalog{std::vector<std::string>{}} {}
    /// Plans for the machine described, in place of this one.
    Catalog(std::vector<std::string> folders, CpuIdentity identity, PmuState pmu);

    /// Throws Error for a name that nothing knows, a broken file, or another machine's CPU on a hardware backend.
    [[nodiscard]] Schedule schedule(const ScheduleRequest& request, const CounterBackend& backend) const;
    /// A run with the readings and metrics that `request` selects, from counts that another tool saved on
    /// `request.cpu`. Their names may be native, portable, raw or perf's, in any letter case.
    [[nodiscard]] Run evaluate(const ScheduleRequest& request, std::span<const SavedCount> counts,
                               const std::string& backend) const;

    /// All folders, in search order.
    [[nodiscard]] const std::vector<std::string>& folders() const;
    /// The name of this machine's CPU file; "generic" if none matches.
    [[nodiscard]] std::string host_cpu() const;
    /// The same without files of measured values: what a new such file should extend.
    [[nodiscard]] std::string unmeasured_host_cpu() const;
    /// False if that is only "generic" or a vendor's generic file.
    [[nodiscard]] bool knows_host() const;

    [[nodiscard]] std::vector<CatalogEntry> cpus() const;
    [[nodiscard]] std::vector<CatalogEntry> experiments() const;
    /// These three take a CPU file's name, or nothing for this machine's.
    [[nodiscard]] std::vector<CatalogEntry> events(const std::string& cpu = {}) const;
    [[nodiscard]] std::vector<CatalogEntry> metrics(const std::string& cpu = {}) const;
    [[nodiscard]] std::vector<CatalogEntry> sets(const std::string& cpu = {}) const;
    /// The faults of CPU files and sets, which may refer to one another and to what this catalog finds. Sets are
    /// checked for `cpu` if one is named. An experiment's file goes to `check_experiment`, which throws Error.
    [[nodiscard]] std::vector<Problem> check(
        const std::vector<std::string>& paths, const std::string& cpu = {},
        const std::function<void(const std::string&)>& check_experiment = {}) const;

private:
    std::shared_ptr<ConfigFiles> configs_;
};

}  // namespace countersign
