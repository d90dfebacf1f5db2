#pragma once

#include <countersign/run.hpp>

namespace countersign::report {

/// The call paths to export: the run's own, or one for each site of a run that was saved without any.
class ExportedPaths {
public:
    /// Throws Error, naming `format`, if the run has no sites.
    ExportedPaths(const Run& run, const std::string& format);

    const CallPaths& operator*() const { return run_.paths.rows.empty() ? of_sites_ : run_.paths; }
    const CallPaths* operator->() const { return &**this; }

    /// By path and then by event, whole. Rounding moves nothing into or out of a total.
    [[nodiscard]] std::vector<std::int64_t> counts(const std::vector<std::string>& events) const;

private:
    const Run& run_;
    CallPaths of_sites_;
};

/// What a reader of the counts should know, a line each, as "Caveat: ...".
[[nodiscard]] std::vector<std::string> export_notes(const Run& run);

}  // namespace countersign::report
