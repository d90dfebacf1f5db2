#include "paths.hpp"

#include "report/views.hpp"
#include "run/paths/call_graph.hpp"
#include "run/paths/path_builder.hpp"
#include "support/text.hpp"

#include <cmath>

namespace countersign::report {

ExportedPaths::ExportedPaths(const Run& run, const std::string& format) : run_{run} {
    if (run.sites.empty()) throw Error{"the run has no sites to write " + format, "save one with `record`"};
    if (!run.paths.rows.empty()) return;
    PathBuilder builder;
    for (const Site& site : run.sites) {
        const std::uint32_t frame = builder.add_frame({site.function, site.file, site.line, site.module});
        const std::uint32_t row = builder.add_row({builder.add_path(std::nullopt, frame)});
        for (const auto& [event, count] : site.counts) builder.counts_of(event).add(row, count);
    }
    of_sites_ = builder.finish();
}

std::vector<std::int64_t> ExportedPaths::counts(const std::vector<std::string>& events) const {
    std::vector<std::int64_t> all((*this)->tree.size() * events.size());
    for (std::size_t event = 0; event < events.size(); ++event) {
        double rest = 0;
        for (std::size_t at = event; const double count : counts_by_path(**this, events[event])) {
            if (count != 0) {
                all[at] = std::llround(rest += count);
                rest -= static_cast<double>(all[at]);
            }
            at += events.size();
        }
    }
    return all;
}

std::vector<std::string> export_notes(const Run& run) {
    std::vector<std::string> notes;
    if (run.machine.pages) notes.push_back("Simulated caches: " + format_caches(run.machine.caches));
    if (const std::string sampling = sampling_of(run); !sampling.empty()) notes.push_back("Sampling: " + sampling);
    if (run.settings.contains(setting_key::part)) notes.push_back("Part: " + run.setting(setting_key::part));
    for (const std::string& caveat : run.caveats) notes.push_back("Caveat: " + caveat);
    for (std::string& note : notes) note = printable(note);
    return notes;
}

}  // namespace countersign::report
