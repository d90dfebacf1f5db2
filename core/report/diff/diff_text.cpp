#include <countersign/diff.hpp>
#include <countersign/table.hpp>
#include "report/predicted_time.hpp"
#include "report/views.hpp"
#include "run/json_writer.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace countersign {
namespace {

std::string compared_value(const Change& change, const std::optional<double>& value) {
    if (!value) return "-";
    if (change.event == report::model_seconds) return report::format_seconds(*value);
    if (change.per_call || *value != std::floor(*value)) return format_metric(*value, MetricKind::number);
    return format_reading({{}, Value::of(*value, Quality::counted), change.event});
}

Cell judgement_cell(const Change& change) {
    constexpr std::array tones{Tone::faint, Tone::good, Tone::bad,   Tone::warning,
                               Tone::faint, Tone::bad,  Tone::faint, Tone::faint};
    if (change.judgement == Ruling::not_gated && change.reason.empty())
        return {std::string{report::time_part_label(change.event)}, Tone::faint};
    std::string text{name_of(change.judgement)};
    std::ranges::replace(text, '_', ' ');
    if (!change.reason.empty()) text += " (" + change.reason + ')';
    return {text, tones.at(static_cast<std::size_t>(change.judgement))};
}

Table changes_table(const Diff& diff) {
    const bool several_backends = std::ranges::any_of(
        diff.changes, [&](const Change& change) { return change.backend != diff.changes.front().backend; });
    Table table{.alignment = "llrrrl", .header = {"where", "event", "old", "new", "change", "verdict"}};
    std::vector<Change> notable;
    std::ranges::copy_if(diff.changes, std::back_inserter(notable), &Change::notable);
    std::map<std::optional<std::string>, std::size_t> order{{std::nullopt, 0}};
    for (const Change& change : notable) order.try_emplace(change.region, order.size());
    std::ranges::stable_sort(notable, {}, [&](const Change& change) {
        return std::pair{order[change.region], change.event != model_cycles && !is_time_event(change.event)};
    });
    for (const Change& change : notable) {
        const Cell verdict = judgement_cell(change);
        std::string growth =
            change.old_value && change.new_value ? format_change(*change.old_value, *change.new_value) : "-";
        if (change.spread > 0) growth += fmt::format(" ±{:.2f}%", 100 * change.spread);
        table.rows.push_back({{change.region.value_or("total") + (change.per_call ? ", per call" : "")},
                              {change.event + (several_backends ? " (" + change.backend + ')' : "")},
                              {compared_value(change, change.old_value)},
                              {compared_value(change, change.new_value)},
                              {growth, verdict.tone},
                              verdict});
    }
    return table;
}

/// Of functions or of paths.
template <class Moved, class NameOf>
Table moves_table(const std::vector<Moved>& moves, const std::string& title, const NameOf& name_of) {
    Table table{.alignment = "lrrrl", .header = {"event", "old", "new", "change", title}};
    for (const Moved& moved : moves)
        table.rows.push_back({{moved.event},
                              {format_count(moved.old_value)},
                              {format_count(moved.new_value)},
                              {format_change(moved.old_value, moved.new_value),
                               moved.new_value > moved.old_value ? Tone::bad : Tone::good},
                              {std::invoke(name_of, moved)}});
    return table;
}

Table function_changes_table(const Diff& diff) {
    return moves_table(diff.functions, "function", &FunctionChange::function);
}

Table path_changes_table(const Diff& diff) {
    return moves_table(diff.paths, "call path", [](const PathChange& change) {
        constexpr std::size_t most_shown = 6;
        std::vector names = mapped(change.path, report::short_function);
        if (names.size() > most_shown) *names.erase(names.begin() + 1, names.end() - (most_shown - 1)) = "…";
        return joined(names, " → ");
    });
}

/// Empty if there is no gate.
std::string gate_summary(const Diff& diff) {
    std::vector<std::string> limits;
    if (diff.fail_above) limits.push_back(fmt::format("{:g}%", 100 * *diff.fail_above));
    for (const EventLimit& limit : diff.limits) {
        if (limit.growth) limits.push_back(fmt::format("{}={:g}%", limit.event, 100 * *limit.growth));
        if (limit.ceiling) limits.push_back(fmt::format("{}={}", limit.event, *limit.ceiling));
    }
    return limits.empty()
               ? ""
               : fmt::format("{} the gate of {}", diff.failures.empty() ? "Passed" : "Failed", joined(limits, ", "));
}

/// Keeps names from becoming markup, links or mentions.
std::string markdown_text(std::string_view text) {
    const std::string plain = printable(text);
    const auto is_word = [&](std::size_t i) {
        return i < plain.size() && std::isalnum(static_cast<unsigned char>(plain[i])) != 0;
    };
    std::string escaped;
    for (std::size_t i = 0; i < plain.size(); ++i) {
        const bool is_inside_word = plain[i] == '_' && is_word(i - 1) && is_word(i + 1);
        if (std::string_view{"\\`*_[]<>|~&$"}.find(plain[i]) != std::string_view::npos && !is_inside_word)
            escaped += '\\';
        escaped += plain[i];
        if (plain[i] == '@' || plain[i] == '#') escaped += "&#8203;";
    }
    return escaped;
}

std::string markdown_table(const Table& table) {
    if (table.rows.empty()) return {};
    std::string text = "\n| " + joined(table.header, " | ") + " |\n|";
    for (const char side : table.alignment) text += side == 'r' ? "--:|" : "---|";
    for (const std::vector<Cell>& row : table.rows) {
        text += "\n|";
        for (const Cell& cell : row)
            text += fmt::format(" {0}{1}{0} |", cell.tone == Tone::bad ? "**" : "", markdown_text(trimmed(cell.text)));
    }
    return text + '\n';
}

}  // namespace

std::string diff_table(const Diff& diff, bool colour) {
    std::string text;
    if (const std::string summary = gate_summary(diff); !summary.empty()) {
        text = toned(summary, diff.failures.empty() ? Tone::good : Tone::bad) + '\n';
        for (const std::string& failure : diff.failures) text += "  " + printable(failure) + '\n';
        text += '\n';
    }
    text += changes_table(diff).text();
    if (!diff.functions.empty()) text += '\n' + function_changes_table(diff).text();
    if (!diff.paths.empty()) text += '\n' + path_changes_table(diff).text();
    Run noted;
    noted.caveats = diff.caveats;
    if (!diff.caveats.empty()) text += '\n' + caveats_text(noted);
    return coloured_if(colour, text);
}

std::string diff_markdown(const Diff& diff) {
    const std::string summary = gate_summary(diff);
    std::string text = "### countersign: " + (summary.empty() ? "Changes" : markdown_text(summary)) + '\n';
    if (!diff.failures.empty()) text += '\n';
    for (const std::string& failure : diff.failures) text += "- " + markdown_text(failure) + '\n';
    text += markdown_table(changes_table(diff)) + markdown_table(function_changes_table(diff)) +
            markdown_table(path_changes_table(diff));
    for (const std::string& caveat : diff.caveats) text += "\n> Caveat: " + markdown_text(caveat) + '\n';
    return text;
}

std::string to_csv(const Diff& diff) {
    const auto number = [](const std::optional<double>& value) { return value ? fmt::format("{}", *value) : ""; };
    Table table{.header = {"backend", "region", "function", "event", "old", "new", "per_call", "judgement", "reason"}};
    for (const Change& change : diff.changes)
        table.rows.push_back({{change.backend},
                              {change.region.value_or("")},
                              {},
                              {change.event},
                              {number(change.old_value)},
                              {number(change.new_value)},
                              {change.per_call ? "true" : "false"},
                              {std::string{name_of(change.judgement)}},
                              {change.reason}});
    const auto add_move = [&](const std::string& name, const auto& moved, const std::string& kind) {
        table.rows.push_back(
            {{}, {}, {name}, {moved.event}, {number(moved.old_value)}, {number(moved.new_value)}, {}, {kind}, {}});
    };
    for (const FunctionChange& change : diff.functions) add_move(change.function, change, "");
    for (const PathChange& change : diff.paths) add_move(joined(change.path, ";"), change, "path");
    for (const auto& [kind, lines] : {std::pair{"failure", &diff.failures}, std::pair{"caveat", &diff.caveats}})
        for (const std::string& line : *lines) table.rows.push_back({{}, {}, {}, {}, {}, {}, {}, {kind}, {line}});
    return table.csv();
}

std::string to_json(const Diff& diff) { return JsonWriter::text_of(diff); }

}  // namespace countersign
