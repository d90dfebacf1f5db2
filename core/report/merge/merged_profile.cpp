#include "merged_profile.hpp"

#include <countersign/hotspots.hpp>
#include "run/layouts.hpp"

#include <utility>

namespace countersign {

void MergedProfile::take_from(Run& run) {
    if (!run.sites.empty() && run.paths.rows.empty()) paths_.reset();
    if (const CallPaths paths = std::exchange(run.paths, {}); paths_) paths_->add_all(paths);
    for (std::string& file : std::exchange(run.changed_sources, {})) changed_sources_.insert(std::move(file));
    for (const Site& site : std::exchange(run.sites, {})) {
        const auto [sum, is_new] = sites_.try_emplace(
            {site.function, site.file, site.line, site.inlined_into, site.module, site.thread}, site);
        if (is_new) continue;
        add_counts(sum->second.counts, site.counts);
        add_counts(sum->second.data, site.data);
    }
    for (const DataObject& object : std::exchange(run.objects, {})) {
        const auto [sum, is_new] = objects_.try_emplace(object, object);
        if (is_new) continue;
        add_counts(sum->second.counts, object.counts);
        add_layout(sum->second, object);
    }
    if (miss_curve_) add_curve(*miss_curve_, run.miss_curve);
    if (!miss_curve_) miss_curve_ = run.miss_curve;
    for (SharedLine& line : std::exchange(run.shared_lines, {})) shared_lines_.push_back(std::move(line));
    join_alike(shared_lines_);
    for (SourceExcerpt& excerpt : std::exchange(run.sources, {}))
        for (std::uint32_t i = 0; i < excerpt.lines.size(); ++i)
            lines_[excerpt.file].try_emplace(excerpt.first_line + i, std::move(excerpt.lines[i]));
}

void MergedProfile::move_into(Run& run) {
    for (auto& [key, site] : sites_) run.sites.push_back(std::move(site));
    for (auto& [key, object] : objects_) run.objects.push_back(std::move(object));
    for (Site& site : run.sites) site.line_use = line_use_of(site.counts);
    for (DataObject& object : run.objects) object.line_use = line_use_of(object.counts);
    run.miss_curve = miss_curve_.value_or(MissCurve{});
    if (paths_) run.paths = paths_->finish();
    run.changed_sources.assign(changed_sources_.begin(), changed_sources_.end());
    run.shared_lines = std::move(shared_lines_);
    for (auto& [file, lines] : lines_)
        for (auto& [line, text] : lines) {
            if (line == 0 || !lines.contains(line - 1)) run.sources.push_back({.file = file, .first_line = line});
            run.sources.back().lines.push_back(std::move(text));
        }
    if (const std::vector<std::string> events = recorded_events(run); !events.empty())
        sort_hotspots(run, events.front());
}

}  // namespace countersign
