#pragma once

#include <countersign/run.hpp>

#include <optional>
#include <string>
#include <vector>

namespace countersign {

/// A limit on one event or metric, in place of `DiffOptions::fail_above`.
struct EventLimit {
    std::string event;
    /// As a share of the old value.
    std::optional<double> growth;
    /// The most that the new run may count.
    std::optional<double> ceiling;

    static constexpr auto fields() {
        return std::tuple{required_field("event", &EventLimit::event), field("growth", &EventLimit::growth),
                          field("ceiling", &EventLimit::ceiling)};
    }
};

struct DiffOptions {
    /// The growth, as a share of the old value, above which the gate fails. It judges `events`; without any,
    /// `model_cycles` if both runs have it from the same model, and otherwise every event.
    std::optional<double> fail_above;
    /// Growth by fewer events than this never fails. By default 5, and 32 for a whole simulated command, whose start-up
    /// moves by some misses with the length of its path and environment. For predicted time, it is as many misses to
    /// memory.
    std::optional<double> least_growth;
    /// The events or metrics to compare; empty for every event.
    std::vector<std::string> events;
    /// The regions to compare; empty for the whole command and every region.
    std::vector<std::string> regions;
    /// With neither these nor `fail_above`, nothing fails.
    std::vector<EventLimit> limits;
};

enum class Ruling : std::uint8_t { ok, improved, regressed, within_noise, not_gated, lost, added, unavailable };
constexpr std::array<std::string_view, 8> names_of(Ruling /*tag*/) {
    return {"ok", "improved", "regressed", "within_noise", "not_gated", "lost", "added", "unavailable"};
}

/// One event of the whole command or of a region, in both runs.
struct Change {
    std::string backend;
    std::optional<std::string> region;
    std::string event;
    std::optional<double> old_value;
    std::optional<double> new_value;
    /// The region was entered a different number of times, so both values are per call.
    bool per_call = false;
    /// The larger of the two runs' spreads over repeats.
    double spread = 0;
    Ruling judgement = Ruling::ok;
    std::string reason;
    /// It is judged, or explains one that is. Tables leave out the others.
    bool notable = false;

    static constexpr auto fields() {
        return std::tuple{required_field("backend", &Change::backend),
                          required_field("region", &Change::region),
                          required_field("event", &Change::event),
                          required_field("old", &Change::old_value),
                          required_field("new", &Change::new_value),
                          field("per_call", &Change::per_call),
                          field("spread", &Change::spread),
                          required_field("judgement", &Change::judgement),
                          field("reason", &Change::reason),
                          field("notable", &Change::notable)};
    }
};

struct FunctionChange {
    std::string function;
    std::string event;
    double old_value = 0;
    double new_value = 0;

    static constexpr auto fields() {
        return std::tuple{
            required_field("function", &FunctionChange::function), required_field("event", &FunctionChange::event),
            required_field("old", &FunctionChange::old_value), required_field("new", &FunctionChange::new_value)};
    }
};

/// What was counted at the end of a path of the user's functions, with the libraries that the last of them called.
struct PathChange {
    /// Outermost first.
    std::vector<std::string> path;
    std::string event;
    double old_value = 0;
    double new_value = 0;

    static constexpr auto fields() {
        return std::tuple{required_field("path", &PathChange::path), required_field("event", &PathChange::event),
                          required_field("old", &PathChange::old_value), required_field("new", &PathChange::new_value)};
    }
};

struct Diff {
    std::optional<double> fail_above;
    std::vector<EventLimit> limits;
    /// Why the gate fails, a line each; empty if it passes or there is none.
    std::vector<std::string> failures;
    std::vector<Change> changes;
    /// For each notable event, the functions that account for most of its change. They explain, and fail nothing
    /// themselves.
    std::vector<FunctionChange> functions;
    /// The same by call path, if both runs have those.
    std::vector<PathChange> paths;
    std::vector<std::string> caveats;

    static constexpr auto fields() {
        return std::tuple{field("fail_above", &Diff::fail_above),
                          field("limits", &Diff::limits),
                          required_field("failures", &Diff::failures),
                          required_field("changes", &Diff::changes),
                          field("functions", &Diff::functions),
                          field("paths", &Diff::paths),
                          field("caveats", &Diff::caveats)};
    }
};

/// Throws Error if the runs' geometry, instruction set or event meanings differ, or if they have nothing in common.
[[nodiscard]] COUNTERSIGN_API Diff diff(const Run& old_run, const Run& new_run, const DiffOptions& options = {});

[[nodiscard]] COUNTERSIGN_API std::string diff_table(const Diff& diff, bool colour);
/// For a comment on a pull request.
[[nodiscard]] COUNTERSIGN_API std::string diff_markdown(const Diff& diff);
[[nodiscard]] COUNTERSIGN_API std::string to_csv(const Diff& diff);
[[nodiscard]] COUNTERSIGN_API std::string to_json(const Diff& diff);

/// "+5.02%", or "from 0".
[[nodiscard]] COUNTERSIGN_API std::string format_change(double old_value, double new_value);

}  // namespace countersign
