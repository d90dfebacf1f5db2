#include <countersign/hotspots.hpp>
#include <countersign/paths.hpp>
#include "call_graph.hpp"
#include "path_builder.hpp"
#include "run/function_names.hpp"
#include "sums.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

#include <numeric>

namespace countersign {
namespace {

/// By set of regions.
std::vector<bool> sets_with(const Run& run, const std::string& region) {
    std::vector<bool> has;
    std::vector<std::string> known;
    for (const std::vector<std::string>& names : run.paths.region_sets) {
        has.push_back(std::ranges::count(names, region) != 0);
        known.insert(known.end(), names.begin(), names.end());
    }
    if (std::ranges::count(has, true) != 0) return has;
    const std::string problem = "the run has nothing that was counted in a region '" + printable(region) + "'";
    if (run.settings.contains(setting_key::period) && !run.settings.contains(setting_key::sampled_region))
        throw Error{problem, "samples know only the region that `record --region` names"};
    throw Error{problem, guess_or(region, known, "`countersign stat` lists the program's regions")};
}

/// By path.
std::vector<bool> paths_beneath(const CallPaths& paths, const std::string& name) {
    const PathFunctions functions{paths};
    const std::vector is_meant = mapped(functions.names, [&](std::string_view of) { return is_called(of, name); });
    if (std::ranges::count(is_meant, true) == 0)
        throw Error{"the run has nothing that was counted in or beneath a function '" + printable(name) + "'",
                    guess_or(name, mapped(functions.names, bare_name),
                             "check its spelling, and that the program has symbols; an inlined one needs -g")};
    std::vector<bool> is_beneath;
    is_beneath.reserve(paths.tree.size());
    for (const auto& [caller, frame] : paths.tree)
        is_beneath.push_back(is_meant[functions.by_frame[frame]] || (caller && is_beneath[*caller]));
    return is_beneath;
}

/// By row.
std::vector<bool> rows_of(const Run& run, const Part& part) {
    if (run.paths.rows.empty()) throw Error{"the run has no call paths, so it has no parts", "save one with `record`"};
    const std::vector<bool> is_inside = part.region ? sets_with(run, *part.region) : std::vector<bool>{};
    const std::vector<bool> is_beneath = part.function ? paths_beneath(run.paths, *part.function) : std::vector<bool>{};
    std::vector<bool> wanted = mapped(run.paths.rows, [&](const PathRow& row) {
        return (!part.region || (row.regions && is_inside[*row.regions])) && (!part.function || is_beneath[row.path]);
    });
    if (std::ranges::count(wanted, true) == 0)
        throw Error{"nothing was counted in that part of the program", "name only the region or the function"};
    return wanted;
}

double total_of(const CallPaths& paths, const std::string& event) {
    const auto found = paths.counts.find(event);
    return found == paths.counts.end() ? 0 : std::reduce(found->second.values.begin(), found->second.values.end());
}

/// What has no rows, such as the elapsed time, is known only of the whole.
void set_totals_from_rows(Run& run) {
    std::erase_if(run.readings, [&](const Reading& reading) {
        return !reading.is_total() || reading.region || (reading.value && !run.paths.counts.contains(reading.event));
    });
    const bool has_every_sample =
        run.setting(setting_key::period) == "1" && run.setting(setting_key::lost_samples) == "0";
    for (Reading& reading : run.readings) {
        if (!reading.value) continue;
        reading.value = total_of(run.paths, reading.event);
        reading.samples.clear();
        if (!has_every_sample) reading.quality = std::max(reading.quality, Quality::scaled);
    }
    run.regions.clear();
    run.balance.clear();
    compute_metrics(run);
}

/// Accesses and reuses are counted for the whole run, so they describe a part only if that has most of the misses.
void keep_layouts(Run& run, std::vector<DataObject> whole, double all_fetched) {
    constexpr double most = 0.75;
    if (total_of(run.paths, fetched_bytes) < most * all_fetched) run.miss_curve.clear();
    std::ranges::sort(whole, std::less<ObjectName>{});
    for (DataObject& object : run.objects) {
        const auto found = std::ranges::lower_bound(whole, object, std::less<ObjectName>{});
        if (found == whole.end() || std::less<ObjectName>{}(object, *found)) continue;
        static_cast<ObjectLayout&>(object) = std::move(*found);
        object.line_use = line_use_of(object.counts);
        if (count_of(object.counts, fetched_bytes) >= most * count_of(found->counts, fetched_bytes)) continue;
        object.element_fields.clear();
        object.node.reset();
        object.miss_curve.clear();
    }
}

}  // namespace

void keep_part(Run& run, const Part& part) {
    if (part.is_whole()) return;
    PathBuilder builder;
    builder.add_all(run.paths, rows_of(run, part));
    const std::vector<std::string> events = recorded_events(run);
    const double all_sharing = total_of(run.paths, sharing_misses);
    const double all_fetched = total_of(run.paths, fetched_bytes);
    std::vector<DataObject> whole_objects = std::exchange(run.objects, {});
    run.paths = builder.finish();
    add_up_paths(run, events.empty() ? "" : events.front());
    keep_layouts(run, std::move(whole_objects), all_fetched);
    set_totals_from_rows(run);
    // They are counted for the whole run.
    constexpr double nearly_all = 0.95;
    if (total_of(run.paths, sharing_misses) < nearly_all * all_sharing) run.shared_lines.clear();

    std::string& name = run.settings[setting_key::part];
    if (part.region) name += (name.empty() ? "region " : ", region ") + *part.region;
    if (part.function) name += (name.empty() ? "function " : ", function ") + *part.function;
}

}  // namespace countersign
