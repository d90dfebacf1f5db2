#include "perf_row.hpp"
#include "support/text.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace countersign::vtune {
namespace {

bool has_count(std::string_view text) { return text.find("\"counter-value\"") != std::string_view::npos; }

/// perf writes with printf, which leaves a locale's `100,00`, a `-nan` or a last comma in what should be JSON.
std::string as_strict_json(std::string_view text) {
    std::string json;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const std::string_view rest = text.substr(i + 1);
        if (text[i] == ',' && i > 0 && is_digit(text[i - 1]) && !rest.empty() && is_digit(rest[0]))
            json += '.';
        else if (text[i] != ',' || !trimmed(rest).starts_with('}'))
            json += text[i];
        for (const std::string_view word : {" nan", " -nan", " inf", " -inf"})
            if (text[i] == ':' && rest.starts_with(word)) {
                json += "\"nan\"";
                i += word.size();
            }
    }
    return json;
}

std::string member_text(const nlohmann::json& object, const char* key) {
    const auto found = object.find(key);
    if (found == object.end() || !found->is_primitive() || found->is_null()) return {};
    return found->is_string() ? std::string{trimmed(found->get_ref<const std::string&>())} : found->dump();
}

/// Reads the objects that start on `line`, and moves `line` to their end, as a formatter may have spread them.
nlohmann::json json_at(const SavedText& file, std::size_t& line) {
    const std::size_t first = line;
    std::string text{trimmed(file.lines[line])};
    // Some versions of perf leave the object open when an event has no derived metric.
    if (text.ends_with(',') && has_count(text) && text.find('}') == std::string::npos) text.back() = '}';
    for (std::string_view last = text; last.find('}') == std::string::npos && line + 1 < file.lines.size();)
        text += last = file.lines[++line];
    text.erase(text.rfind('}') + 1);
    text.erase(0, text.find('{'));
    auto objects = nlohmann::json::parse('[' + as_strict_json(text) + ']', nullptr, false);
    if (objects.is_discarded() ? has_count(text) : objects.empty() && has_count(file.lines[first]))
        throw file.error(first, "this is not a whole JSON object; save the output of 'perf stat -j' again");
    return objects.is_discarded() ? nlohmann::json::array() : objects;
}

PerfRow json_row(const nlohmann::json& object, const SavedText& file, std::size_t line) {
    PerfRow row{.line = line,
                .interval = member_text(object, "interval"),
                .count = member_text(object, "counter-value"),
                .unit = member_text(object, "unit"),
                .event = member_text(object, "event"),
                .running_percent = member_text(object, "pcnt-running"),
                .running_ns = member_text(object, "event-runtime")};
    for (const char* key : {"cpu", "core", "cache", "cluster", "die", "socket", "node", "thread", "cgroup"})
        row.part += member_text(object, key);
    if (!row.part.empty()) row.subject = object.contains("thread") ? Subject::task : Subject::cpus;
    if (object.contains("pcnt-running") && row.running_percent.empty())
        throw file.error(line, "this count's \"pcnt-running\" is no number; save the output again");
    if (row.event.empty()) throw file.error(line, "this count has no \"event\"; save the output again");
    return row;
}

}  // namespace

std::vector<PerfRow> perf_json_rows(const SavedText& file) {
    std::vector<PerfRow> rows;
    if (std::ranges::none_of(file.lines, has_count)) return rows;
    for (std::size_t line = 0; line < file.lines.size(); ++line) {
        const std::string_view text = trimmed(file.lines[line]);
        if (!text.starts_with('{') && !has_count(text)) continue;
        const std::size_t first = line;
        for (const auto& object : json_at(file, line))
            if (object.contains("counter-value")) rows.push_back(json_row(object, file, first));
    }
    return rows;
}

}  // namespace countersign::vtune
