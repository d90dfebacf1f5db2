#pragma once

#include <countersign/run.hpp>
#include "run/paths/path_builder.hpp"

#include <map>
#include <set>

namespace countersign {

/// The sites, call paths, objects, shared lines and source excerpts of many runs, added up.
class MergedProfile {
public:
    /// Takes them out of `run`.
    void take_from(Run& run);
    /// `run` already has its readings.
    void move_into(Run& run);

private:
    std::map<
        std::tuple<std::string, std::string, std::uint32_t, std::string, std::string, std::optional<std::uint32_t>>,
        Site>
        sites_;
    std::map<ObjectName, DataObject> objects_;
    /// Empty once a run with sites has had none.
    std::optional<PathBuilder> paths_{std::in_place};
    std::optional<MissCurve> miss_curve_;
    std::set<std::string> changed_sources_;
    std::vector<SharedLine> shared_lines_;
    std::map<std::string, std::map<std::uint32_t, std::string>> lines_;
};

}  // namespace countersign
