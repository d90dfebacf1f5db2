#include "draft.hpp"
#include "support/text.hpp"

#include <algorithm>

// Intel's perfmon repository: events/*_core.json, metrics/*.json and mapfile.csv.
namespace countersign::importing {
namespace {

bool lists_core_events(const MapRow& row) { return row.type == "core" || row.type == "hybridcore"; }

/// What the mapfile says about the given files.
struct IntelProcessor {
    std::vector<std::string> patterns;
    /// By file name.
    std::map<std::string, MapRow> files;
};

/// The processors that use all the given files that the mapfile lists and, of those, the fewest other event files.
IntelProcessor intel_processor(const std::vector<MapRow>& mapfile, const std::vector<InputFile>& inputs, Draft& draft) {
    std::map<std::string, std::map<std::string, MapRow>> files_by_pattern;
    std::set<std::string> listed;
    for (const MapRow& row : mapfile) {
        if (!lists_core_events(row) && row.type != "metrics") continue;
        const std::string name = row.target.filename();
        files_by_pattern[row.processors][name] = row;
        if (std::ranges::any_of(inputs, [&](const InputFile& input) { return input.path.filename() == name; }))
            listed.insert(name);
    }
    if (listed.empty()) return {};
    const auto event_files = [](const std::map<std::string, MapRow>& files) {
        return std::ranges::count_if(files, [](const auto& entry) { return lists_core_events(entry.second); });
    };
    IntelProcessor best;
    std::vector<std::string> others;
    for (const auto& [pattern, files] : files_by_pattern) {
        const auto uses = [&](const std::string& name) { return files.contains(name); };
        if (std::ranges::any_of(listed, uses)) others.push_back(pattern);
        if (!std::ranges::all_of(listed, uses)) continue;
        if (best.patterns.empty() || event_files(files) < event_files(best.files)) best = {{}, files};
        if (event_files(files) == event_files(best.files)) best.patterns.push_back(pattern);
    }
    if (best.patterns.empty())
        throw Error{
            "the input holds the files of several CPUs, such as " + *listed.begin() + " and " + *listed.rbegin(),
            "name one CPU's folder or files"};
    std::erase_if(others, [&](const std::string& pattern) { return std::ranges::count(best.patterns, pattern) > 0; });
    if (!others.empty())
        draft.notes.push_back("not matched, as they have other core types: " + joined(others, ", ") +
                              "; import just their files for them");
    return best;
}

/// The files to read: those given, less what a folder holds for other uses, and the event files that they need.
std::vector<InputFile> intel_files(std::vector<InputFile> inputs, const IntelProcessor& processor) {
    std::erase_if(inputs, [&](const InputFile& input) {
        const std::string name = input.path.filename();
        const bool is_unlisted =
            !processor.files.empty() && !processor.files.contains(name) && !name.ends_with("_retire_latency.json");
        const bool is_other =
            is_unlisted || name.find("_uncore") != std::string::npos || input.path.parent_path().filename() == "perf";
        return input.path.extension() == ".csv" || (!input.named && is_other);
    });
    for (const auto& [name, row] : processor.files) {
        const auto is_this = [&](const InputFile& input) { return input.path.filename() == name; };
        std::error_code ignored;
        if (lists_core_events(row) && std::ranges::none_of(inputs, is_this) && exists(row.target, ignored))
            inputs.push_back({row.target});
    }
    return inputs;
}

struct IntelFile {
    std::string name;
    /// Empty unless it is known to be for one core type of a hybrid CPU.
    std::string pmu;
    Record document;
};

/// Intel's first event files were a bare array.
const std::vector<Record>& events_in(const Record& document) {
    return (document["Events"].children.empty() ? document : document["Events"]).children;
}

/// Without a mapfile, a hybrid CPU shows in two files CPU_CORE_core.json, of which only the big core's counts slots.
void find_core_types(std::vector<IntelFile>& files) {
    if (files.size() != 2) return;
    const auto is_big = [](const IntelFile& file) {
        return std::ranges::any_of(events_in(file.document),
                                   [](const Record& event) { return event["EventName"].text == "TOPDOWN.SLOTS"; });
    };
    const auto first = split(files[0].name, '_');
    const auto second = split(files[1].name, '_');
    if (first.size() != 3 || second.size() != 3 || first[0] != second[0] || is_big(files[0]) == is_big(files[1]))
        return;
    for (IntelFile& file : files) file.pmu = is_big(file) ? "cpu_core" : "cpu_atom";
}

}  // namespace

void read_intel(std::span<const std::string> paths, Draft& draft) {
    const auto inputs = input_files(paths, ".json", 2);
    const IntelProcessor processor = intel_processor(nearest_mapfile(inputs), inputs, draft);
    draft.set_matches(matches_of(processor.patterns));
    for (const auto& [name, row] : processor.files)
        if (lists_core_events(row)) draft.core_type(row.pmu);

    std::vector<IntelFile> event_files;
    std::vector<IntelFile> metric_files;
    Record retire_latencies;
    for (const InputFile& file : intel_files(inputs, processor)) {
        Record document = read_json(file.path);
        const std::string name = file.path.filename();
        const std::string copyright = document["Header"]["Copyright"].text;
        const auto row = processor.files.find(name);
        const std::string pmu = row != processor.files.end() ? row->second.pmu : "";
        const auto& events = events_in(document);
        if (!document["Metrics"].children.empty()) {
            metric_files.push_back({name, pmu, std::move(document)});
        } else if (!document["Data"].children.empty()) {
            retire_latencies = document["Data"];
        } else if (events.empty() || events.front()["EventName"].text.empty()) {
            if (file.named) draft.gaps.push_back({"file " + name, "it holds neither Intel's events nor its metrics"});
            continue;
        } else if (!events.front()["Unit"].text.empty()) {
            draft.gaps.push_back({"file " + name, "it holds uncore events, which count a whole socket"});
            continue;
        } else {
            if (draft.cpu.description.empty()) draft.cpu.description = document["Header"]["Info"].text;
            event_files.push_back({name, pmu, std::move(document)});
        }
        draft.sources.push_back(copyright.empty() ? name : name + " (" + copyright + ')');
    }
    if (processor.files.empty()) find_core_types(event_files);
    const auto pmu_of = [&](const IntelFile& file) {
        return !file.pmu.empty() || draft.cpu.core_types.empty() ? file.pmu : draft.cpu.core_types.front().pmu;
    };
    for (const IntelFile& file : event_files)
        for (const Record& event : events_in(file.document)) draft.add_json_event(event, pmu_of(file), file.name);
    for (const IntelFile& file : metric_files)
        convert_intel_metrics(file.document["Metrics"], pmu_of(file), retire_latencies, draft);
    add_missing_topdown(draft);
    for (auto& [key, set] : draft.cpu.sets)
        set.description = key == "topdown" ? "The four top-down categories" : "One of Intel's metric groups";
}

}  // namespace countersign::importing
