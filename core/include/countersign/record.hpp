#pragma once

#include <countersign/stat.hpp>

namespace countersign {

struct RecordRequest : StatRequest {
    /// Save the source lines around the heaviest sites in the run.
    bool with_source = true;
};

/// Like `stat`, and the run also has sites and objects. With nothing selected, a simulator records the set `record`
/// and hardware samples the deepest level of misses that it can count.
[[nodiscard]] COUNTERSIGN_API Run record(RecordRequest request, const Context& context = {});

}  // namespace countersign
