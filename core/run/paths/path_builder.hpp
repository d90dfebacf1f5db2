#pragma once

// A recording's call paths hold every count once, by path, object, regions and thread. Its sites and objects are sums
// of those (sums.hpp), and so are those of any part of it, or of several recordings.

#include <countersign/export.h>
#include <countersign/site.hpp>
#include "support/numbering.hpp"

namespace countersign {

/// Puts call paths together. Whatever is added twice gets the same index, and its counts are added up.
class COUNTERSIGN_API PathBuilder {
public:
    std::uint32_t add_frame(const CallFrame& frame);
    /// A frame that repeats the one before is left out.
    std::uint32_t add_path(std::optional<std::uint32_t> caller, std::uint32_t frame);
    std::uint32_t add_object(const ObjectName& object);
    /// Nothing for none.
    std::optional<std::uint32_t> add_regions(std::vector<std::string> names);
    std::uint32_t add_row(const PathRow& row);
    /// Its lists may be added to, with rows in any order.
    PathCounts& counts_of(const std::string& event) { return paths_.counts[event]; }

    /// Adds those rows of `paths` that are `wanted`, or all if that is empty.
    void add_all(const CallPaths& paths, const std::vector<bool>& wanted = {});

    [[nodiscard]] CallPaths finish();

private:
    void add_up_counts();

    CallPaths paths_;
    std::map<std::tuple<std::uint32_t, std::string, std::string, std::string, bool, bool>, std::uint32_t> frames_;
    std::map<ObjectName, std::uint32_t> objects_;
    std::map<std::vector<std::string>, std::uint32_t> region_sets_;
    Numbering<2> path_numbers_;
    Numbering<4> row_numbers_;
};

}  // namespace countersign
