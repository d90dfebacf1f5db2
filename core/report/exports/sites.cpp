#include <countersign/experiment_report.hpp>
#include <countersign/report.hpp>
#include "report/sharing.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <cmath>

namespace countersign {
namespace {

/// Callgrind's events are letters and digits: "l1d.load_misses" becomes "L1dLoadMisses".
std::string callgrind_event(const std::string& event) {
    std::string name;
    bool starts_word = true;
    for (const unsigned char letter : event) {
        if (std::isalnum(letter) != 0) name += static_cast<char>(starts_word ? std::toupper(letter) : letter);
        starts_word = std::isalnum(letter) == 0;
    }
    return name;
}

/// Writes `ob=`, `fl=` or `fn=` lines. Numbering the names also keeps one that begins with "(1)" from being misread.
class CallgrindNames {
public:
    explicit CallgrindNames(const char* key) : key_{key} {}

    std::string line_for(const std::string& name) {
        const auto [entry, is_new] = numbers_.try_emplace(name, numbers_.size() + 1);
        if (!is_new) return fmt::format("{}=({})\n", key_, entry->second);
        return fmt::format("{}=({}) {}\n", key_, entry->second, name.empty() ? "???" : printable(name));
    }

private:
    const char* key_;
    std::map<std::string, std::size_t> numbers_;
};

}  // namespace

std::string report_callgrind(const Run& run) {
    const std::vector<std::string> events = recorded_events(run);
    if (events.empty()) throw Error{"the run has no sites to write in Callgrind's format", "save one with `record`"};
    std::string text = "# callgrind format\nversion: 1\ncreator: countersign\n";
    text += "cmd: " + printable(shell_words(run.command)) + '\n';
    if (run.machine.pages) text += "desc: Simulated caches: " + format_caches(run.machine.caches) + '\n';
    if (const std::string sampling = report::sampling_of(run); !sampling.empty())
        text += "desc: Sampling: " + printable(sampling) + '\n';
    for (const std::string& caveat : run.caveats) text += "desc: Caveat: " + printable(caveat) + '\n';
    text += "positions: line\n";
    for (const std::string& event : events)
        text += fmt::format("event: {} : {}\n", callgrind_event(event), printable(event));
    text += "events:";
    for (const std::string& event : events) text += ' ' + callgrind_event(event);
    text += "\n\n";

    CallgrindNames modules{"ob"};
    CallgrindNames files{"fl"};
    CallgrindNames functions{"fn"};
    std::vector<long long> totals(events.size());
    for (const Site& site : run.sites) {
        text += modules.line_for(site.module) + files.line_for(site.file) + functions.line_for(site.function);
        text += std::to_string(site.line);
        for (std::size_t i = 0; i < events.size(); ++i) {
            const long long count = std::llround(count_of(site.counts, events[i]));
            totals[i] += count;
            text += ' ' + std::to_string(count);
        }
        text += '\n';
    }
    text += "totals:";
    for (const long long total : totals) text += ' ' + std::to_string(total);
    return text + '\n';
}

std::string report_csv(const Run& run) {
    if (!run.curves.empty()) return experiment_csv(run);
    if (run.sites.empty()) return to_csv(run);
    const std::vector<std::string> events = recorded_events(run);
    Table table{.header = {"type", "name", "file", "line", "cause", "note"}};
    table.header.insert(table.header.end(), events.begin(), events.end());
    const auto add = [&](std::string_view type, const std::string& name, const auto& row, const std::string& note,
                         std::int64_t stride_bytes = 0) {
        const std::optional<MissDiagnosis> why = diagnose(row.counts, run, stride_bytes);
        std::vector<Cell> cells{{std::string{type}},
                                {name},
                                {row.file},
                                {row.line > 0 ? std::to_string(row.line) : ""},
                                {why && !why->level.empty() ? std::string{name_of(why->cause)} : ""},
                                {note}};
        for (const std::string& event : events) cells.push_back({fmt::format("{}", count_of(row.counts, event))});
        table.rows.push_back(std::move(cells));
    };
    for (const Site& site : run.sites)
        add("site", site.function + report::thread_of(site), site, report::advice_of(site, run), site.stride_bytes);
    for (const DataObject& object : run.objects) add(name_of(object.kind), object.name, object, "");
    const auto add_note = [&](const char* type, const std::string& note) {
        table.rows.push_back({{type}, {}, {}, {}, {}, {note}});
        table.rows.back().resize(table.header.size());
    };
    for (const report::SharedLineView& view : report::shared_line_views(run))
        add_note("shared", fmt::format("{}, {}: {}; {}", view.data, view.kind, joined(view.uses, "; "), view.advice));
    if (const std::string sampling = report::sampling_of(run); !sampling.empty()) add_note("sampling", sampling);
    for (const std::string& caveat : run.caveats) add_note("caveat", caveat);
    return table.csv();
}

}  // namespace countersign
