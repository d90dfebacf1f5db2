#pragma once

#include <countersign/run.hpp>

#include <string>
#include <vector>

namespace countersign {

enum class Edit : std::uint8_t {
    split_fields,
    reorder_fields,
    close_holes,
    field_arrays,
    narrow_elements,
    flat_container,
    store_in_order,
    pad_rows,
    swap_loops,
    tile_passes,
    prefetch_earlier,
    huge_pages,
    stop_sharing,
    order_code
};
constexpr std::array<std::string_view, 14> names_of(Edit /*tag*/) {
    return {"split fields",     "reorder fields", "close holes",  "field arrays", "narrow elements",
            "flat container",   "store in order", "pad rows",     "swap loops",   "tile passes",
            "prefetch earlier", "huge pages",     "stop sharing", "order code"};
}

/// One edit to the user's code.
struct Advice {
    Edit edit = Edit::split_fields;
    /// The evidence and the edit, with their figures.
    std::string text;
    /// The share of `model_cycles` that it is expected to save. No two pieces count the same cycles.
    double saved_share = 0;
    /// The line that gains most.
    std::string function;
    std::string file;
    std::uint32_t line = 0;
    /// The data that it is about, heaviest first.
    std::vector<std::string> objects;
};

/// Largest saving first. Empty unless the run has call paths and predicted time.
[[nodiscard]] COUNTERSIGN_API std::vector<Advice> advise(const Run& run);

}  // namespace countersign
