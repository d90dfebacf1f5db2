#include <countersign/experiment_report.hpp>
#include <countersign/paths.hpp>
#include <countersign/report.hpp>
#include "report/functions.hpp"
#include "report/layout/layout_views.hpp"
#include "report/sharing.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <set>

namespace countersign {
namespace {

using namespace report;

constexpr double least_detailed_share = 0.05;

/// Which rows a table lists.
struct Listing {
    std::size_t most_rows = 10;
    /// By default this leaves out what a small program's start-up costs.
    double least_share = 0.005;

    [[nodiscard]] bool ends_at(std::size_t row, double share) const {
        return row >= most_rows || (row > 0 && share <= least_share);
    }
};

std::string section_text(const std::string& title, const std::string& body) {
    return '\n' + toned(title, Tone::heading) + '\n' + body;
}

/// What `stat` would print, less what later sections show.
std::string totals_text(const Run& run, bool has_causes_table) {
    Run totals;
    totals.command = run.command;
    totals.exit_status = run.exit_status;
    totals.machine = run.machine;
    totals.rank = run.rank;
    totals.settings = run.settings;
    totals.regions = run.regions;
    for (const Metric& metric : run.metrics)
        if (!metric.time && !metric.rank) totals.metrics.push_back(metric);
    for (const Reading& reading : run.readings)
        if (!reading.time && !reading.rank &&
            (is_time_event(reading.event) || !has_causes_table || reading.region || !is_breakdown(reading.event)))
            totals.readings.push_back(reading);
    return stat_table(totals);
}

/// Empty if there is none.
std::string advice_text(const Run& run) {
    constexpr std::size_t most_pieces = 5;
    std::string text;
    for (std::size_t number = 0; const Advice& piece : advise(run)) {
        if (++number > most_pieces) break;
        const std::string place = piece.line != 0 ? short_place(piece.file, piece.line) + ' ' : "";
        text += toned(fmt::format("  {}. {}{}: {}", number, place, short_function(piece.function), gain_of(piece)),
                      Tone::plain) +
                '\n' + toned("     > " + piece.text, Tone::warning) + '\n';
    }
    return text;
}

std::string sites_text(const Run& run, const Columns& columns, const Listing& listing) {
    Table table = columns.table({"site", "data"});
    Counts rest = columns.totals();
    for (std::size_t listed = 0; const Site& site : own_sites(run, columns.ranking(), listing.most_rows)) {
        const double share = columns.share_of(site.counts);
        if (listing.ends_at(listed++, share)) break;
        take_counts(rest, site.counts);
        const std::string place = is_named(site) ? short_place(site.file, site.line, site.module) + ' ' : "";
        const std::string library = site.library.empty() ? "" : " → " + library_of(site, 1);
        table.rows.push_back(columns.cells(
            site.counts, {{place + short_function(site.function) + thread_of(site) + library}, {data_of(site)}},
            site.stride_bytes));
        if (share < least_detailed_share) continue;
        if (const std::string* line = source_line_of(site.file, site.line, run))
            table.rows.push_back({{fmt::format("         | {}", trimmed(*line)), Tone::faint}});
    }
    if (columns.share_of(rest) >= least_shown_share)
        table.rows.push_back(columns.cells(rest, {{"other sites", Tone::faint}, {}}));
    return table.text();
}

/// Empty if none weighs enough.
std::string shared_lines_text(const Run& run, const Listing& listing) {
    Table table{.alignment = "rrl", .header = {"share", "sharing misses", "kind", "data"}};
    for (std::size_t listed = 0; const SharedLineView& view : shared_line_views(run)) {
        if (listed++ >= listing.most_rows || view.share <= listing.least_share) break;
        table.rows.push_back({{percent(view.share), Tone::heading},
                              {format_count(count_of(view.line->counts, sharing_misses))},
                              {view.kind},
                              {view.data}});
        if (view.share < least_detailed_share) continue;
        for (const std::string& use : view.uses) table.rows.push_back({{"         " + use}});
        if (!view.is_timed) table.rows.push_back({{"         > " + view.advice, Tone::warning}});
    }
    return table.rows.empty() ? "" : table.text();
}

/// Callers would fill the table, so half of it goes to the user's functions that count most with all that they call,
/// and the rest to any that count most themselves.
std::string functions_text(const Run& run, const Columns& columns, const Listing& listing) {
    const std::vector<FunctionView> functions = functions_of(run, columns);
    std::vector<const FunctionView*> callers;
    for (const FunctionView& function : functions)
        if (!function.is_library && function.inclusive_share > listing.least_share) callers.push_back(&function);
    std::set<const FunctionView*> listed;
    for (std::size_t i = 0; i < callers.size() && listed.size() < listing.most_rows / 2; ++i) {
        // Two that each have over half are on one path, and the second says more.
        const double next = i + 1 < callers.size() ? callers[i + 1]->inclusive_share.value_or(0) : 0;
        if (next <= 0.5 || next < callers[i]->inclusive_share.value_or(0) - least_detailed_share)
            listed.insert(callers[i]);
    }
    std::vector by_self = mapped(functions, [](const FunctionView& function) { return &function; });
    std::ranges::stable_sort(by_self, std::greater{}, &FunctionView::share);
    for (const FunctionView* function : by_self)
        if (!listing.ends_at(listed.size(), function->share)) listed.insert(function);
    for (const FunctionView* function : callers)
        if (listed.size() < listing.most_rows) listed.insert(function);

    Table table = functions_table(run, columns);
    for (const FunctionView* function : listed) table.rows.push_back(cells_of(*function, columns));
    return table.text();
}

std::string objects_text(const Run& run, const Columns& columns, const Listing& listing) {
    std::vector<const DataObject*> listed;
    for (const DataObject& object : run.objects) {
        if (listing.ends_at(listed.size(), columns.share_of(object.counts))) break;
        listed.push_back(&object);
    }
    const std::vector<DataObject> rest = rest_of_data(run, columns, listed);
    for (const DataObject& object : rest) listed.push_back(&object);
    return objects_table(columns, listed).text();
}

std::string layouts_text(const Run& run, const Columns& columns) {
    constexpr std::size_t most = 3;
    std::string text;
    for (const LayoutView& view : layout_views(run, columns, most, least_detailed_share))
        text += section_text("Fields of " + view.title, view.table().text());
    if (const std::optional<Plot> plot = miss_curve_plot(run, columns, most)) text += '\n' + draw_text(*plot);
    return text;
}

}  // namespace

std::string report_table(const Run& run, bool colour, std::optional<std::size_t> top, const std::string& ranking) {
    if (!run.verdicts.empty()) return crosscheck_table(run, colour);
    if (!run.curves.empty() || !run.findings.empty()) return experiment_table(run, colour);

    const Table causes = causes_table(run);
    const std::string part = part_of(run);
    std::string text = part.empty() ? "" : toned(part, Tone::heading) + '\n';
    text += totals_text(run, !causes.rows.empty());
    if (!causes.rows.empty()) text += section_text("Causes, of loads and stores", causes.text());
    if (const std::string sampling = sampling_of(run); !sampling.empty())
        text += section_text("Sampling", "  " + printable(sampling) + '\n');
    if (!run.sites.empty()) {
        const Columns columns{run, ranking};
        const Listing listing = top ? Listing{.most_rows = *top, .least_share = 0} : Listing{};
        if (const std::string advice = advice_text(run); !advice.empty())
            text += section_text("What to change", advice);
        text += section_text("Sites, by " + columns.ranking(), sites_text(run, columns, listing));
        if (const std::string shared = shared_lines_text(run, listing); !shared.empty())
            text += section_text("Shared cache lines", shared);
        text += section_text("Functions", functions_text(run, columns, listing));
        if (!run.objects.empty()) text += section_text("Data", objects_text(run, columns, listing));
        text += layouts_text(run, columns);
    }
    if (!run.balance.empty())
        text += section_text(fmt::format("Balance over {} ranks", run.merged_ranks), balance_table(run).text());
    for (const Plot& plot : timeline_plots(run)) text += '\n' + draw_text(plot);
    return coloured_if(colour, run.caveats.empty() ? text : text + '\n' + caveats_text(run));
}

}  // namespace countersign
