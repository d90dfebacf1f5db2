#include "likwid_events.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"

#include <fmt/core.h>

#include <algorithm>

// LIKWID's performance groups: perfgroups/CPU/GROUP.txt.
namespace countersign::importing {
namespace {

struct LikwidGroup {
    std::string name;
    std::string description;
    std::vector<LikwidEvent> events;
    /// The words of each line: a title, then the formula.
    std::vector<std::vector<std::string>> metrics;
};

LikwidGroup likwid_group(const std::filesystem::path& path, std::span<const std::string_view> lines) {
    LikwidGroup group{.name = plain_name(path.stem().string())};
    std::string section;
    for (const std::string_view line : lines) {
        const auto words = likwid_words(line);
        if (words.empty() || words[0].starts_with('#')) continue;
        const std::string first = lower_case(words[0]);
        if (first == "long" && (words.size() == 1 || words[0] == "LONG")) break;
        if (first == "short" && section.empty()) {
            group.description = joined(std::span{words}.subspan(1), " ");
        } else if (words.size() == 1 && (first == "eventset" || first == "metrics" || first == "require_noht")) {
            section = first;
        } else if (section == "eventset" && words.size() > 1) {
            auto options = split(words[0], ':');
            if (!options.empty())
                group.events.push_back({options.front(), {options.begin() + 1, options.end()}, words[1]});
        } else if (section == "metrics") {
            group.metrics.push_back(words);
        }
    }
    return group;
}

/// "L2 bandwidth [MBytes/s]" in the group L2 is `l2.l2_bandwidth`, with the unit added where that is not unique.
MetricEntry likwid_entry(const LikwidGroup& group, const std::string& title, std::set<std::string>& taken) {
    const std::size_t open = title.rfind('[');
    const bool has_unit = open != std::string::npos && title.ends_with(']');
    const auto name_from = [&](std::string text) {
        std::ranges::replace(text, '.', '_');
        return lower_case(plain_name(group.name + '.' + text));
    };
    MetricEntry entry{.name = name_from(has_unit ? title.substr(0, open) : title),
                      .description = title,
                      .unit = has_unit ? title.substr(open + 1, title.size() - open - 2) : ""};
    if (taken.contains(entry.name)) entry.name = name_from(title);
    for (int copy = 2; !taken.insert(entry.name).second; ++copy)
        entry.name = fmt::format("{}_{}", name_from(title), copy);
    // LIKWID's "rate" is per instruction; its "ratio" is what is called a rate here.
    if (entry.name.ends_with("miss_ratio") && !has_unit) entry.kind = MetricKind::rate;
    return entry;
}

/// A formula repeats a counter's options, but the counter alone says which event is meant.
std::string without_options(std::string formula, const LikwidGroup& group) {
    for (const LikwidEvent& event : group.events) {
        if (event.options.empty()) continue;
        const std::string whole = event.counter + ':' + joined(event.options, ":");
        for (auto at = formula.find(whole); at != std::string::npos; at = formula.find(whole, at))
            formula.replace(at, whole.size(), event.counter);
    }
    return formula;
}

void convert_group(const LikwidGroup& group, LikwidEvents& events, Draft& draft) {
    std::map<std::string, std::string> operands{
        {"time", elapsed_seconds}, {"inverseclock", "(1/machine.tsc_frequency)"}, {"num_sockets", "machine.sockets"}};
    SetDescription& set = draft.set_for(group.name);
    set.description = group.description;
    for (const LikwidEvent& event : group.events) {
        std::string name = events.operand(event);
        operands[lower_case(event.counter)] = events.counter_value(event, name);
        std::erase(name, '`');
        set.events.push_back({name});
    }
    const auto operand = [&](const std::string& name) {
        const auto found = operands.find(lower_case(name));
        if (found == operands.end())
            throw Error{"its formula uses '" + name + "', which is no counter of the group " + group.name};
        return found->second;
    };
    std::set<std::string> taken;
    for (const auto& words : group.metrics) {
        const std::string title = joined(std::span{words}.first(std::max<std::size_t>(words.size(), 2) - 1), " ");
        MetricEntry entry = likwid_entry(group, title, taken);
        entry.formula = without_options(words.back(), group);
        draft.add_metric({.entry = std::move(entry), .groups = {group.name}, .operand = operand});
    }
}

/// LIKWID names each folder of groups after its CPU, in its own way.
void extend_for_folder(const std::string& folder, Draft& draft) {
    const std::string text = read_text_file(import_data("likwid-folders.txt"), largest_input_bytes);
    for (const std::string_view line : lines_of(text))
        if (const auto words = likwid_words(line); words.size() == 2 && lower_case(words[0]) == lower_case(folder))
            draft.extend_shipped(words[1]);
}

}  // namespace

void read_likwid(std::span<const std::string> paths, Draft& draft) {
    std::vector<LikwidGroup> groups;
    std::vector<std::pair<InputFile, std::string>> others;
    std::set<std::string> names;
    for (const InputFile& file : input_files(paths, ".txt", 0)) {
        std::string text = read_text_file(file.path, largest_input_bytes);
        LikwidGroup group = likwid_group(file.path, lines_of(text));
        if (group.events.empty()) {
            others.emplace_back(file, std::move(text));
            continue;
        }
        if (!names.insert(lower_case(group.name)).second)
            throw Error{"the input holds two groups called " + group.name, "import one CPU's folder at a time"};
        extend_for_folder(file.path.parent_path().filename(), draft);
        groups.push_back(std::move(group));
    }
    draft.sources.push_back(
        fmt::format("LIKWID's groups {}", joined(std::vector<std::string>{names.begin(), names.end()}, ", ")));

    LikwidEvents events{draft};
    for (const auto& [file, text] : others)
        if (!events.read_table(lines_of(text)))
            draft.gaps.push_back(
                {"file " + file.path.filename().string(), "it has no EVENTSET, and is no table of events"});
    for (const LikwidGroup& group : groups) convert_group(group, events, draft);
    if (const auto& unencoded = events.unencoded(); !unencoded.empty())
        draft.notes.push_back(
            fmt::format("{} core events, such as {}, have no encoding here and need -b likwid; for other backends, "
                        "name LIKWID's perfmon_*_events.txt too, or extend an imported file with --cpu",
                        unencoded.size(), *unencoded.begin()));
}

}  // namespace countersign::importing
