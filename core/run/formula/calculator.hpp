#pragma once

#include <countersign/run.hpp>
#include "formula.hpp"

#include <string_view>
#include <unordered_map>
#include <vector>

namespace countersign {

/// How long a chain of metrics that name one another may be.
inline constexpr std::size_t deepest_metric_chain = 64;
/// The constant up to which a whole command's misses are put down to its start-up.
inline constexpr const char* startup_misses = "startup.misses";

/// Evaluates a run's definitions on one slice after another. Names are resolved once, not for each slice.
class Calculator {
public:
    /// `recipes` must outlive this. Throws Error for a formula that does not parse.
    explicit Calculator(const MetricRecipes& recipes);

    void set_slice(const std::vector<const Reading*>& readings);
    /// The row of the definition with this index; nothing if the slice has no readings to make it from.
    [[nodiscard]] std::optional<Metric> row(std::size_t index);
    /// That definition's formula with this slice's numbers in place of its names.
    [[nodiscard]] std::string with_numbers(std::size_t index);

private:
    /// A reading, a constant or a metric.
    struct Slot {
        std::string name;
        Value value;
        /// For a metric, its index in `recipes_`.
        std::optional<std::size_t> definition;
        bool is_constant = false;
        /// It has its value for this slice, or for a metric is being given it.
        bool is_set = false;
        /// For a metric: it is unavailable because an input is.
        bool lacks_input = false;
        /// For a metric: it needs a reading that this slice has no row for, and none that it has.
        bool is_absent = false;
        std::optional<double> dividend;
        std::vector<const std::string*> assumptions;
    };

    struct BoundFormula {
        Formula formula;
        std::vector<std::size_t> slots;
    };

    std::size_t slot_named(const std::string& name);
    std::optional<BoundFormula> bound(const std::string& text);
    const Slot& resolved(std::size_t index);
    void compute(Slot& metric);
    [[nodiscard]] Obstacle obstacle_of(const Formula::Result& result, const BoundFormula& source) const;
    void add_notes(Metric& metric, std::size_t index);

    const MetricRecipes& recipes_;
    /// The definitions' slots come first, in their order.
    std::vector<Slot> slots_;
    std::unordered_map<std::string, std::size_t> slot_indexes_;
    std::vector<std::optional<BoundFormula>> formulas_;
    std::vector<std::optional<BoundFormula>> thresholds_;
    const Slice* slice_ = nullptr;
    std::size_t depth_ = 0;
};

}  // namespace countersign
