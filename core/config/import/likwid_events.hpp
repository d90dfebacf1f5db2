#pragma once

#include "draft.hpp"

namespace countersign::importing {

/// A line of a group's EVENTSET.
struct LikwidEvent {
    std::string counter;
    /// Such as "EDGEDETECT" and "MATCH0=0x81".
    std::vector<std::string> options;
    std::string name;
};

/// Finds encodings for LIKWID's events, which its groups only name.
class LikwidEvents {
public:
    explicit LikwidEvents(Draft& draft);

    /// Learns the core events of a perfmon_*_events.txt from LIKWID's source; false if `lines` are something else.
    bool read_table(std::span<const std::string_view> lines);
    /// The event as a formula spells it. Without an encoding it is left for LIKWID itself to count.
    [[nodiscard]] std::string operand(const LikwidEvent& event);
    /// What the event's counter stands for in a formula: `operand`, or for a top-down counter its share of the slots.
    [[nodiscard]] std::string counter_value(const LikwidEvent& event, const std::string& operand) const;
    /// The core events that have no encoding.
    [[nodiscard]] const std::set<std::string>& unencoded() const { return unencoded_; }

private:
    [[nodiscard]] std::optional<std::string> encoded(const LikwidEvent& event);
    /// The field of Intel's top-down register that a counter TMA0, TMA1, ... reads; null for any other counter.
    [[nodiscard]] const NativeEvent* topdown_field(const LikwidEvent& event) const;
    /// Copies the supplement's event of this name, however it is spelt, into the draft; nothing if it has none.
    std::optional<std::string> supplied(const std::string& name);

    Draft& draft_;
    /// The base's spelling of each event, by its letters and digits in lower case.
    std::map<std::string, std::string> base_names_;
    /// The table's events by name, with their default options as modifiers.
    std::map<std::string, std::pair<NativeEvent, std::vector<std::string>>> table_;
    std::set<std::string> unencoded_;
};

/// The words of a line.
[[nodiscard]] std::vector<std::string> likwid_words(std::string_view line);

}  // namespace countersign::importing
