#pragma once

#include <countersign/call_paths.hpp>
#include <countersign/layout.hpp>
#include <countersign/profile.hpp>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace countersign {

/// Counts by event. Under the simulator they include `exposed_cycles` and `model_cycles`.
using Counts = std::map<std::string, double>;

/// The metric that ranks a simulated run's sites and objects.
inline constexpr const char* exposed_cycles = "exposed_cycles";
/// The metric that holds all predicted cycles, of which those are a part.
inline constexpr const char* model_cycles = "model_cycles";

/// The event that says how far sampling may have moved that.
inline constexpr const char* model_variance = "model.variance";

/// Misses because another thread wrote the line, and those of them in which the threads used different bytes.
inline constexpr const char* sharing_misses = "l1d.sharing_misses";
inline constexpr const char* false_sharing_misses = "l1d.false_sharing_misses";

/// Among a recording's counts, though no events: the bytes of the lines that were fetched into L1, as far as their use
/// is known, and those of them that were used.
inline constexpr const char* fetched_bytes = "l1d.fetched_bytes";
inline constexpr const char* used_bytes = "l1d.used_bytes";

/// Whether a timing model gives this event.
[[nodiscard]] inline bool is_time_event(std::string_view event) { return event.starts_with("model."); }

/// A source line and what was counted there. Code inlined from a system header counts at the line that used it.
struct Site {
    /// The function that holds the line, which the compiler may have inlined.
    std::string function;
    std::string file;
    std::uint32_t line = 0;
    /// The symbol whose machine code it became, if that is not `function`.
    std::string inlined_into;
    /// The executable or library, without its folder.
    std::string module;
    Counts counts;
    /// The data objects that weigh most here, by name, in the unit that ranks the sites.
    std::map<std::string, double> data;
    /// The step between addresses that most of its weight follows; 0 if there is none, or the backend cannot tell.
    std::int64_t stride_bytes = 0;
    /// If it is one thread's alone. A process's are numbered from 0, as they start.
    std::optional<std::uint32_t> thread;
    /// Only from `own_sites`: the library functions that weigh most in its counts, like `data`.
    std::map<std::string, double> library;
    /// Bytes used over bytes fetched into L1, of the lines that it fetched.
    std::optional<double> line_use;

    static constexpr auto fields() {
        return std::tuple{required_field("function", &Site::function),
                          field("file", &Site::file),
                          field("line", &Site::line),
                          field("inlined_into", &Site::inlined_into),
                          field("module", &Site::module),
                          required_field("counts", &Site::counts),
                          field("data", &Site::data),
                          field("stride", &Site::stride_bytes),
                          field("thread", &Site::thread),
                          field("library", &Site::library),
                          field("line_use", &Site::line_use)};
    }
};

struct ObjectName {
    std::string name;
    ObjectKind kind = ObjectKind::global;
    /// Where it is defined or allocated.
    std::string file;
    std::uint32_t line = 0;

    auto operator<=>(const ObjectName&) const = default;

    static constexpr auto fields() {
        return std::tuple{required_field("name", &ObjectName::name), required_field("kind", &ObjectName::kind),
                          field("file", &ObjectName::file), field("line", &ObjectName::line)};
    }
};

/// A global, all heap blocks from one allocation path, or the stacks.
struct DataObject : ObjectName, ObjectLayout {
    Counts counts;

    static constexpr auto fields() {
        return std::tuple_cat(ObjectName::fields(), std::tuple{required_field("counts", &DataObject::counts)},
                              ObjectLayout::fields());
    }
};

/// Every count of a recording, with the calls that led to it. Numbers are indexes into these lists.
struct CallPaths {
    std::vector<CallFrame> frames;
    /// Callers come first.
    std::vector<CallPath> tree;
    std::vector<ObjectName> objects;
    /// The names of regions that were open together.
    std::vector<std::vector<std::string>> region_sets;
    std::vector<PathRow> rows;
    /// By event.
    std::map<std::string, PathCounts> counts;

    static constexpr auto fields() {
        return std::tuple{field("frames", &CallPaths::frames),   field("tree", &CallPaths::tree),
                          field("objects", &CallPaths::objects), field("region_sets", &CallPaths::region_sets),
                          field("rows", &CallPaths::rows),       field("counts", &CallPaths::counts)};
    }
};

/// What one thread did to a shared cache line, at one line of source.
struct LineUse {
    std::uint32_t thread = 0;
    std::string function;
    std::string file;
    std::uint32_t line = 0;
    std::string object;
    /// Of the first byte that it used, in that variable or heap block.
    std::optional<std::uint64_t> offset;
    /// The numbers of those that it used in the cache line, in order. None, where the uses are of many lines.
    std::vector<std::uint32_t> bytes;
    /// While the line was watched.
    std::uint64_t reads = 0;
    std::uint64_t writes = 0;
    std::uint64_t misses = 0;

    static constexpr auto fields() {
        return std::tuple{required_field("thread", &LineUse::thread),
                          required_field("function", &LineUse::function),
                          field("file", &LineUse::file),
                          field("line", &LineUse::line),
                          field("object", &LineUse::object),
                          field("offset", &LineUse::offset),
                          field("bytes", &LineUse::bytes),
                          required_field("reads", &LineUse::reads),
                          required_field("writes", &LineUse::writes),
                          required_field("misses", &LineUse::misses)};
    }
};

enum class SharingKind : std::uint8_t { false_sharing, true_sharing, hand_over };
constexpr std::array<std::string_view, 3> names_of(SharingKind /*tag*/) { return {"false", "true", "handed over"}; }

/// A cache line that threads fought over, or the lines of one object that they passed on.
struct SharedLine {
    SharingKind sharing = SharingKind::false_sharing;
    /// How many lines the same source lines shared in this way, of which the uses are the heaviest's. 0 for an object.
    std::uint64_t lines = 0;
    Counts counts;
    /// Heaviest first.
    std::vector<LineUse> uses;

    static constexpr auto fields() {
        return std::tuple{required_field("sharing", &SharedLine::sharing), field("lines", &SharedLine::lines),
                          required_field("counts", &SharedLine::counts), required_field("uses", &SharedLine::uses)};
    }
};

/// Consecutive lines around the heaviest sites, saved so that a report needs no source tree.
struct SourceExcerpt {
    std::string file;
    std::uint32_t first_line = 1;
    std::vector<std::string> lines;

    static constexpr auto fields() {
        return std::tuple{required_field("file", &SourceExcerpt::file),
                          required_field("first_line", &SourceExcerpt::first_line),
                          required_field("lines", &SourceExcerpt::lines)};
    }
};

/// How one event is spread over the ranks of a merged run.
struct Balance {
    std::string backend;
    std::optional<std::string> region;
    std::string event;
    double minimum = 0;
    double median = 0;
    double maximum = 0;
    /// How far the maximum lies above the mean, as a share of the mean.
    double imbalance = 0;
    /// The rank farthest from the median; empty if all are equal.
    std::optional<std::int64_t> outlier;

    static constexpr auto fields() {
        return std::tuple{
            required_field("backend", &Balance::backend),     required_field("region", &Balance::region),
            required_field("event", &Balance::event),         required_field("minimum", &Balance::minimum),
            required_field("median", &Balance::median),       required_field("maximum", &Balance::maximum),
            required_field("imbalance", &Balance::imbalance), field("outlier", &Balance::outlier)};
    }
};

/// The part of a run that `record` and `merge` fill.
struct AnalysisResults {
    /// All three are saved heaviest first.
    std::vector<Site> sites;
    std::vector<DataObject> objects;
    std::vector<SharedLine> shared_lines;
    CallPaths paths;
    std::vector<SourceExcerpt> sources;
    /// The user's source files that are newer than the code that was built from them. None is quoted.
    std::vector<std::string> changed_sources;
    /// The latency that a miss at each level ("l1d", "l2", "llc") adds, by which causes are weighed.
    std::map<std::string, double> miss_cycles;
    /// Of all data, with one cache for each process.
    MissCurve miss_curve;

    /// How many runs were merged into this one; 0 if it was measured.
    std::uint64_t merged_ranks = 0;
    std::vector<Balance> balance;

    static constexpr auto fields() {
        return std::tuple{field("sites", &AnalysisResults::sites),
                          field("objects", &AnalysisResults::objects),
                          field("shared_lines", &AnalysisResults::shared_lines),
                          field("paths", &AnalysisResults::paths),
                          field("sources", &AnalysisResults::sources),
                          field("changed_sources", &AnalysisResults::changed_sources),
                          field("miss_cycles", &AnalysisResults::miss_cycles),
                          field("miss_curve", &AnalysisResults::miss_curve),
                          field("merged_ranks", &AnalysisResults::merged_ranks),
                          field("balance", &AnalysisResults::balance)};
    }
};

}  // namespace countersign
