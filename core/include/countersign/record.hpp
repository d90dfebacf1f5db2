#pragma once

#include <countersign/paths.hpp>
#include <countersign/stat.hpp>

namespace countersign {

struct RecordRequest : StatRequest {
    /// Save the source lines around the heaviest sites in the run.
    bool with_source = true;
    /// If nothing is counted there, the run is the whole program's: it has a caveat, and no `setting_key::part`.
    Part part;
};

/// Like `stat`, and the run also has sites, objects and call paths. With nothing selected, a simulator records the set
/// `record` and hardware samples the deepest level of misses that it can count.
[[nodiscard]] COUNTERSIGN_API Run record(RecordRequest request, const Context& context = {});

}  // namespace countersign
