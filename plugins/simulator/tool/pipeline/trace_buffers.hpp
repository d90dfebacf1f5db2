#pragma once

#include "model/trace.hpp"

#include <emmintrin.h>

#include <algorithm>
#include <atomic>

namespace countersign::sim {

/// Generated code never checks the bounds of its buffer. Instead it runs in slices of at most `max_slice` of VEX's
/// event checks, between two of which it only moves forward within `unchecked_code_bytes`.
inline constexpr int max_slice = 512;
inline constexpr U64 unchecked_code_bytes = 4096;

/// Where traces are recorded: one home buffer, and several that the model's core reads in turn.
///
/// Writing a line that the other core has read costs nothing if it has since dropped to a last level that both share.
/// So the buffers together are several times an L2 cache, and at most half of them should wait for the model. Where the
/// cores share no cache (and a virtual CPU moves at any time) it costs four times the program's own work: then the
/// trace is recorded at home and sent through memory.
class TraceBuffers {
public:
    static constexpr U64 shared_count = 8;
    /// Room for the worst slice. Only the beginning is ever touched.
    static constexpr U64 buffer_entries = 4 * U64{max_slice} * unchecked_code_bytes;
    /// Each entry's site is this many entries after it: past all buffers, and in other sets of the host's L1.
    static constexpr U64 site_offset = (shared_count + 1) * buffer_entries + 256;

    explicit TraceBuffers(bool with_sites)
        : with_sites_{with_sites}, memory_{with_sites ? 2 * site_offset : site_offset} {}

    [[nodiscard]] Entry* home() const { return &memory_[shared_count * buffer_entries]; }
    [[nodiscard]] Entry* best_to_record() const { return cores_are_close_ ? next() : home(); }
    [[nodiscard]] U64 current() const { return current_; }

    /// Returns where the model's core can read a trace that was recorded at either place.
    const Entry* share(const Entry* trace, U64 entries) const {
        if (trace == next()) return trace;
        stream(trace, entries, next());
        if (with_sites_) stream(trace + site_offset, entries, next() + site_offset);
        _mm_sfence();
        return next();
    }

    /// Moves past a shared trace. Returns true if that fills the current buffer: then call `turn`.
    bool fill(U64 entries) {
        filled_ += (entries + line_entries - 1) / line_entries * line_entries;
        return filled_ >= used_entries;
    }

    void turn() {
        current_ = (current_ + 1) % shared_count;
        filled_ = 0;
        // Time the taking back of a few lines that the other core read a round ago.
        U64 fastest = ~U64{0};
        for (const U64 line : {43, 3, 21}) {
            unsigned cpu = 0;
            const U64 before = __builtin_ia32_rdtscp(&cpu);
            std::atomic_ref{next()[line * line_entries]}.exchange(0);
            fastest = std::min<U64>(fastest, __builtin_ia32_rdtscp(&cpu) - before);
        }
        cores_are_close_ = fastest < shared_cache_ticks;
    }

private:
    static constexpr U64 used_entries = 65536;
    static constexpr U64 line_entries = 64 / sizeof(Entry);
    static constexpr U64 shared_cache_ticks = 220;

    [[nodiscard]] Entry* next() const { return &memory_[current_ * buffer_entries + filled_]; }

    static void stream(const Entry* source, U64 entries, Entry* target) {
        for (U64 i = 0; i < entries; i += line_entries)
#pragma GCC unroll 4
            for (U64 pair = i; pair < i + line_entries; pair += 2)
                _mm_stream_si128(reinterpret_cast<__m128i*>(target + pair),
                                 _mm_load_si128(reinterpret_cast<const __m128i*>(source + pair)));
    }

    bool with_sites_;
    Array<Entry> memory_;
    U64 current_ = 0;
    U64 filled_ = 0;
    bool cores_are_close_ = false;
};

}  // namespace countersign::sim
