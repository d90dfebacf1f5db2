#pragma once

#include "numbers.hpp"

// The titles of a VTune report, and what they say about the rows below.
namespace countersign::vtune {

using Cells = std::vector<std::string>;

struct EventColumn {
    std::size_t index = 0;
    /// Empty in a report of totals, where each row names its event.
    std::string event;
    double scale = 1;
    /// The title alone shows that the line is a header.
    bool is_telling = false;
};

/// How a report is laid out.
struct Header {
    std::size_t line = 0;
    /// 0 in VTune's text format, whose columns start where `starts` says.
    char separator = 0;
    std::vector<std::size_t> starts;
    Cells cells;
    /// Past the cells if the rows have no names.
    std::size_t label = 0;
    std::optional<std::size_t> module;
    std::optional<std::size_t> core_type;
    std::vector<EventColumn> columns;

    [[nodiscard]] bool lists_events() const { return columns.front().event.empty(); }
    [[nodiscard]] Cells split_row(std::string_view text) const;
};

/// Nothing if no report's titles stand on `line`.
[[nodiscard]] std::optional<Header> header_at(const SavedText& file, std::size_t line);
/// Like "MEM_LOAD_RETIRED.L3_MISS".
[[nodiscard]] bool is_native_name(std::string_view text);
/// perf's name for the core type that VTune calls "P-Core" or "Efficient-core (E-core)"; empty for any other text.
[[nodiscard]] std::string pmu_of_core_type(std::string_view text);
/// `event` on one core type, as perf spells it.
[[nodiscard]] std::string on_core_type(const std::string& pmu, const std::string& event);

}  // namespace countersign::vtune
