#pragma once

#include <countersign/metric.hpp>
#include <countersign/value.hpp>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace countersign {

enum class Confidence : std::uint8_t { high, low, inconclusive };
constexpr std::array<std::string_view, 3> names_of(Confidence /*tag*/) { return {"high", "low", "inconclusive"}; }

/// One value, as text, for each of some of an experiment's parameters.
using Setting = std::map<std::string, std::string>;

/// "n=256 tile=32".
[[nodiscard]] COUNTERSIGN_API std::string setting_text(const Setting& setting);

/// What an experiment concludes. An inconclusive finding has no value, and `reason` says why.
struct Finding : Value {
    std::string name;
    Confidence confidence = Confidence::inconclusive;
    /// "bytes", "cycles", "Hz", "ticks", "yes/no" (1 or 0), or empty for a plain number.
    std::string unit;
    /// What it rests on, or what limits it.
    std::string note;
    /// What the operating system says of the same thing. It never influences the value.
    std::optional<double> claimed;
    /// Empty if nothing was counted.
    std::string backend;
    /// The swept parameters that it was found at.
    Setting parameters;

    static constexpr auto fields() {
        return std::tuple_cat(
            std::tuple{required_field("name", &Finding::name), required_field("confidence", &Finding::confidence)},
            Value::fields(),
            std::tuple{field("unit", &Finding::unit), field("note", &Finding::note),
                       field("claimed", &Finding::claimed), field("backend", &Finding::backend),
                       field("parameters", &Finding::parameters)});
    }
};

struct CurvePoint : Value {
    /// The curve's parameter at this point, as it was written.
    std::string at;
    /// Each repeat's value.
    std::vector<double> samples;

    static constexpr auto fields() {
        return std::tuple_cat(std::tuple{required_field("at", &CurvePoint::at)}, Value::fields(),
                              std::tuple{field("samples", &CurvePoint::samples)});
    }
};

/// One event, metric or timing against one parameter.
struct Curve {
    std::string name;
    /// Curves of one unit are drawn in one chart. Empty for counts and plain numbers, which get a chart per name.
    std::string unit;
    MetricKind kind = MetricKind::number;
    std::string backend;
    std::optional<std::string> region;
    std::string parameter;
    /// The other swept parameters, which are constant along this curve.
    Setting parameters;
    std::vector<CurvePoint> points;

    static constexpr auto fields() {
        return std::tuple{required_field("name", &Curve::name),
                          field("unit", &Curve::unit),
                          field("kind", &Curve::kind),
                          field("backend", &Curve::backend),
                          field("region", &Curve::region),
                          required_field("parameter", &Curve::parameter),
                          field("parameters", &Curve::parameters),
                          required_field("points", &Curve::points)};
    }
};

/// The parameter of curves over a size in bytes. Charts mark the caches' sizes on it.
inline constexpr std::string_view working_set_parameter = "working_set";

/// A count that a kernel has worked out for one of its regions.
struct Expectation {
    std::string region;
    std::string event;
    double count = 0;
    /// How many accesses the region makes. Deviations are judged as a share of this.
    double accesses = 0;

    static constexpr auto fields() {
        return std::tuple{required_field("region", &Expectation::region), required_field("event", &Expectation::event),
                          required_field("count", &Expectation::count),
                          required_field("accesses", &Expectation::accesses)};
    }
};

/// The part of a run that experiments fill.
struct ExperimentResults {
    std::vector<Finding> findings;
    std::vector<Curve> curves;
    std::vector<Expectation> expectations;

    static constexpr auto fields() {
        return std::tuple{field("findings", &ExperimentResults::findings), field("curves", &ExperimentResults::curves),
                          field("expectations", &ExperimentResults::expectations)};
    }
};

}  // namespace countersign
