#pragma once

#include "report/views.hpp"

namespace countersign::report {

/// A field, a hole or a container's links, in an element or its node.
struct LayoutRow {
    std::string name;
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
    /// Nothing for a hole.
    std::optional<std::uint64_t> accesses;
    /// Beside the row that has most, from 0 to 1.
    double heat = 0;
};

/// How one object's elements are laid out and used. Its cache lines are those of an element that starts one.
struct LayoutView {
    std::string title;
    std::uint64_t line_bytes = 0;
    /// They cover the element.
    std::vector<LayoutRow> rows;

    [[nodiscard]] Table table() const;
};

/// Of the heaviest objects that have several fields, each type once.
[[nodiscard]] std::vector<LayoutView> layout_views(const Run& run, const Columns& columns, std::size_t most,
                                                   double least_share);

/// A row for each, with its size and type where any has them.
[[nodiscard]] Table objects_table(const Columns& columns, const std::vector<const DataObject*>& objects);

/// What the rows for the `listed` objects leave out: the other objects, and what is on none. Each has a name, and
/// is there only if it has a share.
[[nodiscard]] std::vector<DataObject> rest_of_data(const Run& run, const Columns& columns,
                                                   const std::vector<const DataObject*>& listed);

/// The run's curve with those of up to `most_objects`, and the levels marked. Nothing if no cache would help.
[[nodiscard]] std::optional<Plot> miss_curve_plot(const Run& run, const Columns& columns, std::size_t most_objects);

}  // namespace countersign::report
