#pragma once

#include <countersign/profile.hpp>
#include "evidence.hpp"

namespace countersign {

struct Verdict {
    const Type* type;
    std::uint64_t header_bytes = 0;
};

/// Whether each block is a header and then whole elements.
[[nodiscard]] bool fits_array(const BlockSizes& sizes, std::uint64_t element_bytes, std::uint64_t header_bytes = 0);
/// The one type that agrees with all claims, with the blocks' sizes and with the accesses to them, if there is one.
[[nodiscard]] std::optional<Verdict> verdict_on(const Evidence& evidence, const BlockSizes& sizes,
                                                const std::vector<ProfiledAccess>& accesses);

}  // namespace countersign
