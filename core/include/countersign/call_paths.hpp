#pragma once

#include <countersign/fields.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace countersign {

/// A line in a function: one that made a call, or at which something was counted.
struct CallFrame {
    std::string function;
    std::string file;
    std::uint32_t line = 0;
    /// The executable or library, without its folder.
    std::string module;
    /// Into the frame before it.
    bool is_inlined = false;
    /// Part of a system library, a standard library or a dependency, so not a place for the user to change.
    bool is_library = false;
    /// As a site's.
    std::int64_t stride_bytes = 0;

    static constexpr auto fields() {
        return std::tuple{required_field("function", &CallFrame::function),
                          field("file", &CallFrame::file),
                          field("line", &CallFrame::line),
                          field("module", &CallFrame::module),
                          field("inlined", &CallFrame::is_inlined),
                          field("library", &CallFrame::is_library),
                          field("stride", &CallFrame::stride_bytes)};
    }
};

/// A path of frames: an earlier one, if any, and one more frame.
struct CallPath {
    std::optional<std::uint32_t> caller;
    std::uint32_t frame = 0;

    static constexpr auto fields() {
        return std::tuple{field("caller", &CallPath::caller), required_field("frame", &CallPath::frame)};
    }
};

/// What was counted at the end of one path, on one object, in one set of regions.
struct PathRow {
    std::uint32_t path = 0;
    std::optional<std::uint32_t> object;
    std::optional<std::uint32_t> regions;
    /// As a site's.
    std::optional<std::uint32_t> thread;

    bool operator==(const PathRow&) const = default;

    static constexpr auto fields() {
        return std::tuple{required_field("path", &PathRow::path), field("object", &PathRow::object),
                          field("regions", &PathRow::regions), field("thread", &PathRow::thread)};
    }
};

/// One event's counts, for the rows that have any.
struct PathCounts {
    std::vector<std::uint32_t> rows;
    std::vector<double> values;

    void add(std::uint32_t row, double value) {
        rows.push_back(row);
        values.push_back(value);
    }

    static constexpr auto fields() {
        return std::tuple{required_field("rows", &PathCounts::rows), required_field("values", &PathCounts::values)};
    }
};

}  // namespace countersign
