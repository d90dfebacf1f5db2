#pragma once

#include <countersign/import.hpp>
#include "inputs.hpp"

#include <functional>
#include <set>

// Each importer reads one vendor's files into a `Draft`. That fills in portable names and constraints from the shipped
// files that know the same events, lists what did not convert, and is written as a CPU file.

namespace countersign {
class CpuFile;
class ConfigFiles;
}  // namespace countersign

namespace countersign::importing {

/// A vendor's metric, with a formula that is still over the vendor's names.
struct ForeignMetric {
    MetricEntry entry;
    std::vector<std::string> groups;
    /// The text that stands for one of the formula's names. Throws Error if nothing can.
    std::function<std::string(const std::string&)> operand;
};

/// The CPU file that an importer builds.
class Draft {
public:
    /// `shipped` holds the installed files alone, and `all` is where the request's base is found.
    Draft(const ImportRequest& request, ConfigFiles& shipped, ConfigFiles& all);

    /// Sets the processors, and extends the shipped file for them unless the request names a base. Those that the base
    /// is not for are left out, if any remain.
    void set_matches(std::vector<CpuMatch> matches);
    void extend_shipped(const std::string& name);
    /// `pmu` is empty unless the CPU is hybrid.
    CoreType& core_type(const std::string& pmu);
    /// Adds an event as Intel's and perf's JSON describe it, or lists it as a gap.
    void add_json_event(const Record& record, const std::string& pmu, const std::filesystem::path& file);
    /// Declares an event that has no encoding here, and returns its name as a formula spells it.
    std::string stand_in(const std::string& name, const std::string& reason, const std::string& likwid_name = {});
    /// `name`, which may carry modifiers, as a formula spells it; nothing if this CPU cannot encode it.
    [[nodiscard]] std::optional<std::string> known_event(const std::string& name, const std::string& pmu);
    /// Whether `name` is a portable event or one of the input's.
    [[nodiscard]] bool is_event(const std::string& name) const;
    /// What to call one of the vendor's metrics, so that it hides no event.
    [[nodiscard]] std::string metric_name(const std::string& name) const;
    /// Converts the metric, or lists it as a gap.
    void add_metric(ForeignMetric metric);
    /// The set for one of the vendor's groups, under a name that hides no shipped set.
    SetDescription& set_for(const std::string& group);
    /// Completes the file with what the input leaves out, and drops what depends on a gap.
    [[nodiscard]] ImportedCpu finish();
    /// What Intel's files leave out: configs/import/intel-supplement.yaml.
    [[nodiscard]] const CpuDescription& supplement() const { return supplement_; }

    CpuDescription cpu;
    /// What `cpu` extends; null for nothing.
    const CpuDescription* base = nullptr;
    std::vector<std::string> sources;
    std::vector<ImportGap> gaps;
    std::vector<std::string> notes;

private:
    /// Where the processors have several shipped files, keeps those of one: this machine's, or else the first's.
    const CpuFile* choose_shipped_base();
    void prune_metrics();
    void list_uncountable_metrics();
    void report_unmapped_load_misses();

    ImportFormat format_;
    ConfigFiles& shipped_;
    /// The file that the request names as `base`, if it does.
    const CpuFile* named_base_ = nullptr;
    const CpuDescription& supplement_;
    /// For each metric in lower case, the names in its formula.
    std::map<std::string, std::vector<std::string>> operands_;
    std::set<std::string> skipped_metrics_;
};

/// `name` with only the characters that need no quotes in a formula and are no modifier.
[[nodiscard]] std::string plain_name(std::string_view name);
/// The vendor's own name for an event, under which its tools save the count, unless a list of names could not hold it.
[[nodiscard]] std::string event_name(std::string_view name);
/// The first sentence, which is all that `list` has room for.
[[nodiscard]] std::string first_sentence(std::string_view text);
/// A file in the installed `import` folder.
[[nodiscard]] std::string import_data(std::string_view name);

/// Whether `cpu` is for all of a vendor's processors, and so knows nothing of any one model.
[[nodiscard]] bool is_catch_all(const CpuDescription& cpu);
/// Fills in portable names, counters and constraints from the shipped files that know the same events.
void complete_from_shipped(CpuDescription& cpu, const CpuDescription* base, const CoreType& supplement,
                           ConfigFiles& shipped);
[[nodiscard]] std::string yaml_text(const Draft& draft);

void read_intel(std::span<const std::string> paths, Draft& draft);
/// `retire_latencies` is the data of a *_retire_latency.json, and may be empty.
void convert_intel_metrics(const Record& metrics, const std::string& pmu, const Record& retire_latencies, Draft& draft);
/// Works out the four top-down categories for a CPU that has their events, if the input has no metrics for them.
void add_missing_topdown(Draft& draft);
void read_perf(std::span<const std::string> paths, Draft& draft);
void read_likwid(std::span<const std::string> paths, Draft& draft);

/// The time-stamp counter's ticks over the run, and the run's length in seconds.
inline constexpr const char* tsc_ticks = "(machine.tsc_frequency*elapsed/1e9)";
inline constexpr const char* elapsed_seconds = "(elapsed/1e9)";

}  // namespace countersign::importing
