#include <countersign/table.hpp>
#include "support/lists.hpp"
#include "support/statistics.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace countersign {
namespace {

/// A run's totals as a grid: a row per region and name, and a column per backend.
class ComparisonGrid {
public:
    explicit ComparisonGrid(const Run& run) {
        for (const Reading& reading : run.readings) {
            if (!reading.is_total()) continue;
            const std::string noise =
                reading.samples.size() > 1 ? fmt::format("±{:.1f}%", 100 * spread(reading.samples)) : "";
            put(reading, reading.event, reading, format_reading(reading), noise);
        }
        for (const Metric& metric : run.metrics)
            if (metric.is_total() && metric.value)
                put(metric, metric.name, metric, format_metric(*metric.value, metric.kind), "");
        for (const Verdict& verdict : run.verdicts) row_at(verdict.region, verdict.event).verdicts.push_back(&verdict);
    }

    [[nodiscard]] std::string text() const {
        Table table{.alignment = "l", .header = {""}};
        std::vector<Cell> qualities{{""}};
        for (const Column& column : columns_) {
            table.alignment += "rr";
            table.header.insert(table.header.end(), {column.backend, ""});
            qualities.insert(qualities.end(),
                             {quality_cell({.quality = column.quality.value_or(Quality::unavailable)}), {""}});
        }
        table.alignment += 'l';
        table.header.emplace_back("verdict");
        table.rows.push_back(qualities);
        for (const Section& section : sections_) {
            if (section.region)
                table.rows.insert(table.rows.end(), {{}, {{"region " + *section.region, Tone::heading}}});
            for (const Row& row : section.rows) table.rows.push_back(cells_of(row));
        }
        return table.text() + '\n' + explanations();
    }

private:
    struct Column {
        std::string backend;
        /// The weakest among its values.
        std::optional<Quality> quality;
    };
    struct Row {
        std::string name;
        std::vector<Cell> cells;
        std::vector<const Verdict*> verdicts;
    };
    struct Section {
        std::optional<std::string> region;
        std::vector<Row> rows;
    };

    struct Gap {
        std::vector<std::string> names;
        bool only_in_regions = true;
    };

    static Cell verdict_cell(const Verdict& verdict) {
        constexpr std::array tones{Tone::good, Tone::bad, Tone::warning};
        return {std::string{name_of(verdict.verdict)}, tones.at(static_cast<std::size_t>(verdict.verdict))};
    }

    Row& row_at(const std::optional<std::string>& region, const std::string& name) {
        const std::size_t index = section_of_.try_emplace(region, sections_.size()).first->second;
        std::vector<Row>& rows =
            (index < sections_.size() ? sections_[index] : sections_.emplace_back(Section{region})).rows;
        const auto row = std::ranges::find(rows, name, &Row::name);
        return row != rows.end() ? *row : rows.emplace_back(Row{name});
    }

    void put(const Slice& slice, const std::string& name, const Value& value, std::string text, std::string noise) {
        auto column = std::ranges::find(columns_, slice.backend, &Column::backend);
        if (column == columns_.end()) column = columns_.insert(column, {slice.backend});
        if (value.value)
            column->quality = std::max(column->quality.value_or(value.quality), value.quality);
        else
            note_gap(slice, name, value);
        std::vector<Cell>& cells = row_at(slice.region, name).cells;
        const auto at = static_cast<std::size_t>(2 * (column - columns_.begin()));
        cells.resize(std::max(cells.size(), at + 2));
        cells[at] = {std::move(text)};
        cells[at + 1] = {std::move(noise), Tone::faint};
    }

    void note_gap(const Slice& slice, const std::string& name, const Value& value) {
        Gap& gap = gaps_[{slice.backend, value.obstacle().text()}];
        add_once(gap.names, name);
        gap.only_in_regions = gap.only_in_regions && slice.region;
    }

    [[nodiscard]] std::vector<Cell> cells_of(const Row& row) const {
        std::vector<Cell> cells{{row.name}};
        cells.insert(cells.end(), row.cells.begin(), row.cells.end());
        cells.resize(1 + 2 * columns_.size());
        std::set<Agreement> shown;
        for (const Verdict* verdict : row.verdicts)
            if (shown.insert(verdict->verdict).second) cells.push_back(verdict_cell(*verdict));
        return cells;
    }

    /// Each verdict's reason. Those that agree for the same reason share a line.
    [[nodiscard]] std::string explanations() const {
        std::string text;
        std::set<std::string> said;
        for (const Section& section : sections_) {
            for (const Row& row : section.rows) {
                const std::string place = row.name + (section.region ? " in " + *section.region : "");
                for (const Verdict* verdict : row.verdicts) {
                    const bool is_plain = verdict->verdict == Agreement::agree && !verdict->within_noise;
                    const std::string line =
                        (is_plain ? joined(verdict->backends, ", ") : place) + ": " + verdict->reason;
                    const Cell word = verdict_cell(*verdict);
                    if (said.insert(line).second)
                        text += "  " + toned(word.text, word.tone) + "  " + printable(line) + '\n';
                }
            }
        }
        for (const auto& [cause, gap] : gaps_) {
            const std::string line = fmt::format("{} lacks {}{}: {}", cause.first, joined(gap.names, ", "),
                                                 gap.only_in_regions ? " in regions" : "", cause.second);
            text += "  " + toned(line, Tone::faint) + '\n';
        }
        return text;
    }

    std::vector<Column> columns_;
    std::vector<Section> sections_;
    std::map<std::optional<std::string>, std::size_t> section_of_;
    /// By backend and reason.
    std::map<std::pair<std::string, std::string>, Gap> gaps_;
};

/// In a native crosscheck, each tool's name for its event.
std::string own_names(const Run& run) {
    std::vector<std::string> names;
    for (const Reading& reading : run.readings)
        if (const auto name = run.settings.find(setting_key::own_llc_misses_of(reading.backend));
            name != run.settings.end() && !reading.region)
            names.push_back(name->second + " in " + reading.backend);
    return names.empty() ? "" : "  " + toned("the events are " + joined(names, ", "), Tone::faint) + '\n';
}

}  // namespace

std::string crosscheck_table(const Run& run, bool colour) {
    std::string title = shell_words(run.command);
    if (const auto rounds = run.settings.find(setting_key::rounds); rounds != run.settings.end())
        title += rounds->second == "1" ? "  (1 round)" : "  (median of " + rounds->second + " rounds)";
    return coloured_if(colour, '\n' + toned(title, Tone::heading) + "\n\n" + ComparisonGrid{run}.text() +
                                   own_names(run) + (run.caveats.empty() ? "" : "\n") + caveats_text(run));
}

}  // namespace countersign
