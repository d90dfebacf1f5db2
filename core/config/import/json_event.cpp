#include "config/events.hpp"
#include "draft.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace countersign::importing {
namespace {

/// A list has a code for each offcore register. The kernel moves an event to the second when it needs to, so the first
/// serves, unless the event works with the second register alone.
std::uint64_t json_number(const Record& record, std::string_view key, std::uint64_t most) {
    const auto numbers = split(record[key].text, ',');
    if (numbers.empty()) return 0;
    constexpr std::uint64_t second_offcore_register = 0x1a7;
    const bool needs_second =
        numbers.size() == 2 && whole_number_in(record["MSRIndex"].text) == second_offcore_register;
    const auto number = whole_number_in(needs_second ? numbers.back() : numbers.front());
    if (!number || *number > most)
        throw Error{"its " + std::string{key} + " '" + record[key].text + "' is no number up to " +
                    std::to_string(most)};
    return *number;
}

std::vector<std::uint32_t> json_counters(const Record& list) {
    std::vector<std::uint32_t> counters;
    for (const std::string& item : split(list.text, ','))
        if (const auto number = whole_number_in(item); number && *number < most_counters)
            counters.push_back(static_cast<std::uint32_t>(*number));
    return counters;
}

void raise_count(std::optional<std::uint32_t>& count, const std::vector<std::uint32_t>& counters) {
    if (!counters.empty()) count = std::max(count.value_or(0), std::ranges::max(counters) + 1);
}

/// Intel gives a fixed counter's event the code 0 and the counter's number plus 1 as its mask. Its oldest files have
/// no mask, and number the counters from 1.
void encode_fixed(NativeEvent& event, const std::string& counter, const CoreType& supplement) {
    constexpr std::uint32_t first_with_gap = 5;
    if (event.event != 0 || event.umask == 0)
        event.umask = static_cast<std::uint32_t>(whole_number_in(counter.substr(counter.rfind(' ') + 1)).value_or(0));
    if (event.umask == 0 || event.umask > first_with_gap * 2) throw Error{"its counter '" + counter + "' is unknown"};
    event.event = 0;
    event.fixed = event.umask - 1;
    for (const auto& [key, twin] : supplement.events)
        if (twin.fixed == event.fixed) std::tie(event.event, event.umask) = std::pair{twin.event, twin.umask};
}

NativeEvent json_event(const Record& record, bool arm, const CoreType& supplement) {
    const auto field = [&](std::string_view key, std::uint32_t most) {
        return static_cast<std::uint32_t>(json_number(record, key, most));
    };
    const std::string& counter = record["Counter"].text;
    const bool says_fixed = lower_case(counter).starts_with("fixed");
    if (record["EventCode"].text.empty() && record["UMask"].text.empty() && !says_fixed)
        throw Error{"it has no EventCode"};
    constexpr std::uint64_t load_latency_register = 0x3f6;
    const std::string& brief = record["BriefDescription"].text;
    NativeEvent event{.name = event_name(record["EventName"].text),
                      .description = first_sentence(brief.empty() ? record["PublicDescription"].text : brief),
                      .event = field("EventCode", arm ? 0xffff : 0xfff),
                      .umask = field("UMask", 0xffff) | field("UMaskExt", 0xff) << 8U,
                      .cmask = field("CounterMask", 0xff),
                      .edge = field("EdgeDetect", 1) != 0,
                      .inv = field("Invert", 1) != 0,
                      .any = field("AnyThread", 1) != 0,
                      .equal = field("Equal", 1) != 0,
                      .extra = json_number(record, "MSRValue", UINT64_MAX),
                      .precise = field("PEBS", 3) + field("Precise", 1) != 0,
                      .sampled_only = whole_number_in(record["MSRIndex"].text) == load_latency_register,
                      .alone = field("TakenAlone", 1) != 0};
    if (arm && uses_x86_fields(event)) throw Error{"it sets a field that only x86 has"};
    if (says_fixed || (!arm && record["EventCode"].text.empty())) encode_fixed(event, counter, supplement);
    return event;
}

}  // namespace

void Draft::add_json_event(const Record& record, const std::string& pmu, const std::filesystem::path& file) {
    NativeEvent event;
    try {
        event = json_event(record, cpu.arm, supplement_.core_types.front());
        if (event.name.empty()) throw Error{"it has no name"};
    } catch (const Error& error) {
        gaps.push_back({"event '" + record["EventName"].text + "'", error.what()});
        return;
    }
    CoreType& type = core_type(pmu);
    const auto with_smt = json_counters(record["Counter"]);
    const auto without_smt = json_counters(record["CounterHTOff"]);
    raise_count(type.counters, with_smt);
    raise_count(type.counters_without_smt, without_smt);
    event.counters = without_smt.empty() ? with_smt : without_smt;
    event.place.file = std::make_shared<const std::string>(file.filename());

    const auto [entry, is_new] = type.events.try_emplace(lower_case(event.name), event);
    const NativeEvent& first = entry->second;
    if (is_new || std::tie(first.event, first.umask, first.extra) == std::tie(event.event, event.umask, event.extra))
        return;
    if (*first.place.file != *event.place.file)
        throw Error{*first.place.file + " and " + *event.place.file + " encode " + event.name + " differently",
                    "import one CPU at a time, and keep the vendor's mapfile.csv above a hybrid CPU's files"};
    gaps.push_back({"event '" + event.name + "'", "it stands twice with different encodings, and the first is kept"});
}

}  // namespace countersign::importing
