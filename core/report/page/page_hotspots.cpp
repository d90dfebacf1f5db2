#include <countersign/paths.hpp>
#include "markup.hpp"
#include "report/functions.hpp"
#include "report/layout/layout_views.hpp"
#include "report/predicted_time.hpp"
#include "report/sharing.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace countersign::report {
namespace {

/// A table holds this many of the largest rows by each of its columns, so sorting never hides a leader.
constexpr std::size_t rows_per_column = 250;
constexpr std::size_t most_cards = 3;
constexpr double least_card_share = 0.05;

/// By row and numeric column.
using Values = std::vector<std::vector<double>>;

class HotspotSections {
public:
    HotspotSections(const Run& run, const std::string& ranking)
        : run_{run}, columns_{run, ranking}, sites_{own_sites(run, columns_.ranking())} {
        for (const SourceExcerpt& excerpt : run.sources)
            for (std::uint32_t i = 0; i < excerpt.lines.size(); ++i)
                lines_.try_emplace({excerpt.file, excerpt.first_line + i}, Line{fmt::format("line-{}", lines_.size())});
        for (const Site& site : sites_)
            if (const auto line = lines_.find({site.file, site.line}); line != lines_.end())
                add_counts(line->second.counts, site.counts);
    }

    [[nodiscard]] std::string advice() const {
        std::string html;
        for (const Advice& piece : advise(run_))
            html += fmt::format(R"(<div class="card"><p><b class="large">{}</b></p>{}<p class="advice">{}</p></div>)"
                                "\n",
                                gain_of(piece), place_markup({piece.function, piece.file, piece.line}, ""),
                                escape_markup(piece.text));
        return html.empty() ? html : "<div class=\"cards\">" + html + "</div>";
    }

    [[nodiscard]] std::string cards() const {
        std::string html;
        for (const Site& site : std::span{sites_}.first(std::min(most_cards, sites_.size()))) {
            const double share = columns_.share_of(site.counts);
            if (share < least_card_share && !html.empty()) break;
            const std::optional<MissDiagnosis> why = diagnose(site.counts, run_, site.stride_bytes);
            html += R"(<div class="card">)" +
                    place_markup(site, fmt::format(R"(<b class="large">{}</b> )", percent(share)));
            html += "<p>";
            if (why && why->wait) html += fmt::format("waits for {}; ", label_of(*why->wait));
            if (why && !why->level.empty())
                html +=
                    fmt::format(R"(<span class="{0} key"></span>{1} {0} misses )", name_of(why->cause), sort_of(*why));
            if (!site.data.empty()) html += "on <b>" + escape_markup(data_of(site)) + "</b>";
            if (!site.library.empty()) html += " in " + escape_markup(library_of(site));
            html += "</p></div>\n";
        }
        return fmt::format("<p class=\"faint\">Shares are of {}.</p><div class=\"cards\">{}</div>",
                           escape_markup(columns_.ranking()), html);
    }

    [[nodiscard]] std::string sites() const {
        return table_of(values_of(sites_), columns_.table({"line", "function", "library", "data"}),
                        [&](std::size_t row, RowExtras& extras) {
                            const Site& site = sites_[row];
                            extras = {columns_.share_of(site.counts), {site.function, site.file}, id_of(site)};
                            return columns_.cells(site.counts,
                                                  {{short_place(site.file, site.line, site.module)},
                                                   {short_function(site.function) + thread_of(site)},
                                                   {library_of(site)},
                                                   {data_of(site)}},
                                                  site.stride_bytes);
                        });
    }

    [[nodiscard]] std::string functions() const {
        const std::vector<FunctionView> functions = functions_of(run_, columns_);
        Values values;
        for (const FunctionView& function : functions) {
            std::vector<double>& sum = values.emplace_back(columns_.values({}));
            for (const Site* site : function.sites)
                std::ranges::transform(sum, columns_.values(site->counts), sum.begin(), std::plus{});
            if (function.inclusive_share) sum.insert(sum.begin(), *function.inclusive_share);
        }
        return table_of(values, functions_table(run_, columns_), [&](std::size_t row, RowExtras& extras) {
            extras = {functions[row].share, {std::string{functions[row].name}}};
            return cells_of(functions[row], columns_);
        });
    }

    [[nodiscard]] std::string objects() const {
        if (run_.objects.empty()) return {};
        std::vector listed =
            mapped(leading_rows(values_of(run_.objects)), [&](std::size_t row) { return &run_.objects[row]; });
        const std::vector<DataObject> rest = rest_of_data(run_, columns_, listed);
        for (const DataObject& object : rest) listed.push_back(&object);
        return table_markup(objects_table(columns_, listed), mapped(listed, [&](const DataObject* object) {
                                return RowExtras{columns_.share_of(object->counts),
                                                 {object->name, object->type, object->file}};
                            }));
    }

    [[nodiscard]] std::string layouts() const { return layouts_markup(run_, columns_); }

    [[nodiscard]] std::string miss_curve() const {
        constexpr std::size_t most_objects = 5;
        const std::optional<Plot> plot = miss_curve_plot(run_, columns_, most_objects);
        return plot ? draw_svg({*plot}) : "";
    }

    [[nodiscard]] std::string source() const {
        std::vector<std::pair<double, std::string>> excerpts;
        for (const SourceExcerpt& excerpt : run_.sources) {
            auto& [weight, html] = excerpts.emplace_back();
            html = "<h3>" + escape_markup(excerpt.file) + "</h3><div class=\"source scroll\">\n";
            for (std::uint32_t i = 0; i < excerpt.lines.size(); ++i) {
                const Line& line = lines_.at({excerpt.file, excerpt.first_line + i});
                const double share = columns_.share_of(line.counts);
                weight += share;
                html += fmt::format(
                    R"(<div id="{}"><span class="bar" style="--share:{}">{}</span><span>{}</span><span class="faint">{}</span><code>{}</code></div>)"
                    "\n",
                    line.id, percent(share), share > 0 ? percent(share) : "",
                    share > 0 ? format_count(count_of(line.counts, columns_.ranking())) : "", excerpt.first_line + i,
                    escape_markup(excerpt.lines[i]));
            }
            html += "</div>\n";
        }
        std::ranges::sort(excerpts, std::greater{});
        std::string html;
        for (const auto& excerpt : excerpts) html += excerpt.second;
        return html;
    }

private:
    struct Line {
        std::string id;
        Counts counts;
    };

    [[nodiscard]] std::string id_of(const Site& site) const {
        const auto line = lines_.find({site.file, site.line});
        return line == lines_.end() ? "" : line->second.id;
    }

    /// A paragraph that begins with `lead`, and the source line if it was saved.
    [[nodiscard]] std::string place_markup(const Site& site, const std::string& lead) const {
        const std::string* line = source_line_of(site.file, site.line, run_);
        std::string place = escape_markup(short_place(site.file, site.line, site.module));
        if (line != nullptr) place = fmt::format(R"(<a href="#{}">{}</a>)", id_of(site), place);
        return fmt::format("<p>{}{} in <b>{}</b></p>{}", lead, place,
                           escape_markup(short_function(site.function) + thread_of(site)),
                           line != nullptr ? "<pre>" + escape_markup(trimmed(*line)) + "</pre>" : "");
    }

    /// Indexes into `values`, in order of the first column.
    static std::vector<std::size_t> leading_rows(const Values& values) {
        std::vector<std::size_t> order(values.size());
        std::iota(order.begin(), order.end(), 0);
        const auto end = order.begin() + static_cast<std::ptrdiff_t>(std::min(rows_per_column, order.size()));
        std::set<std::size_t> leaders;
        for (std::size_t column = 0; column < values.front().size(); ++column) {
            std::ranges::nth_element(order, end, {},
                                     [&](std::size_t row) { return std::pair{-values[row][column], row}; });
            leaders.insert(order.begin(), end);
        }
        order.assign(leaders.begin(), leaders.end());
        std::ranges::stable_sort(order, std::greater{}, [&](std::size_t row) { return values[row].front(); });
        return order;
    }

    template <class Row>
    [[nodiscard]] Values values_of(const std::vector<Row>& rows) const {
        Values values;
        values.reserve(rows.size());
        for (const Row& row : rows) values.push_back(columns_.values(row.counts));
        return values;
    }

    /// `cells_of(index, extras)` describes a row that is shown.
    template <class CellsOf>
    [[nodiscard]] std::string table_of(const Values& values, Table table, const CellsOf& cells_of) const {
        if (values.empty()) return {};
        std::vector<RowExtras> extras;
        double shown = 0;
        for (const std::size_t index : leading_rows(values)) {
            table.rows.push_back(cells_of(index, extras.emplace_back()));
            shown += extras.back().share;
        }
        return fmt::format("{}<p class=\"faint\">{} of {}, with {} of {}.</p>", table_markup(table, extras),
                           table.rows.size(), values.size(), percent(shown), escape_markup(columns_.ranking()));
    }

    const Run& run_;
    Columns columns_;
    std::vector<Site> sites_;
    std::map<std::pair<std::string_view, std::uint32_t>, Line> lines_;
};

std::string shared_line_cards(const Run& run) {
    constexpr double least_share = 0.005;
    std::string html;
    for (const SharedLineView& view : shared_line_views(run)) {
        if (view.share <= least_share) break;
        html += fmt::format(R"(<div class="card"><p><b class="large">{}</b> {} of <b>{}</b>, {} misses</p><ul>)",
                            percent(view.share), view.kind, escape_markup(view.data),
                            format_count(count_of(view.line->counts, sharing_misses)));
        for (const std::string& use : view.uses) html += "<li>" + escape_markup(use) + "</li>";
        html += "</ul><p class=\"advice\">" + escape_markup(view.is_timed ? "" : view.advice) + "</p></div>\n";
    }
    return html.empty() ? html : "<div class=\"cards\">" + html + "</div>";
}

}  // namespace

std::vector<PageSection> hotspot_sections(const Run& run, const std::string& ranking) {
    if (run.sites.empty()) return {};
    const HotspotSections sections{run, ranking};
    return {{"What to change", sections.advice()},
            {"Heaviest lines", sections.cards()},
            {"Shared cache lines", shared_line_cards(run)},
            {"Sites", sections.sites()},
            {"Functions", sections.functions()},
            {"Data", sections.objects()},
            {"Fields", sections.layouts()},
            {"Miss curve", sections.miss_curve()},
            {"Source", sections.source()}};
}

}  // namespace countersign::report
