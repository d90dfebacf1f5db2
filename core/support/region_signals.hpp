#pragma once

// How a marker tells a sampler that its region begins or ends. It makes a mapping that no program would, which the
// kernel then reports among the samples, with its thread and in order of time.

#include <sys/mman.h>

#include <cstdint>
#include <optional>

namespace countersign {

struct RegionSignal {
    bool begins;
    bool covers_process;

    void send() const {
        const std::size_t bytes = (first_units + (begins ? 1 : 0) + (covers_process ? 2 : 0)) * unit_bytes;
        void* const start = ::mmap(nullptr, bytes, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (start != MAP_FAILED) ::munmap(start, bytes);
    }

    /// Nothing for any other mapping.
    [[nodiscard]] static std::optional<RegionSignal> in_mapping(std::uint64_t bytes, std::uint32_t protection,
                                                                std::uint32_t flags) {
        const std::uint64_t code = bytes / unit_bytes - first_units;
        if (protection != PROT_NONE || (flags & MAP_SHARED) == 0 || bytes % unit_bytes != 0 || code >= 4)
            return std::nullopt;
        return RegionSignal{(code & 1U) != 0, (code & 2U) != 0};
    }

    /// The largest size of a page.
    static constexpr std::size_t unit_bytes = 65536;
    static constexpr std::size_t first_units = 67;
};

}  // namespace countersign
