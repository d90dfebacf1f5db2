#pragma once

#include "model/storage.hpp"

namespace countersign::sim {

/// Time, in fractions of a cycle. The model runs with the program's floating-point state loaded, so it has only
/// integers.
using Ticks = U64;
inline constexpr Ticks ticks_per_cycle = 256;

/// What does an instruction's work. Of several, the last decides.
enum class Unit : U8 { none, integer, multiply, vector, float_add, float_multiply, atomic, divide, float_divide };
inline constexpr unsigned unit_count = static_cast<unsigned>(Unit::float_divide) + 1;

/// Where a line comes from: L1, L2, the last level or memory.
using Depth = U8;
inline constexpr Depth depth_count = 4;
/// Or from another core, by way of the last level: once, or again and again while both use it.
inline constexpr Depth handed_over = depth_count;
inline constexpr Depth contested = depth_count + 1;
inline constexpr Depth depth_of_other_core = 2;

/// A CPU file's `timing`. An interval is the least time from one use of something to the next.
struct TimingParameters {
    static constexpr U32 most_window = 2048;
    static constexpr U32 most_queued = 256;
    static constexpr U32 most_reach = 4096;
    static constexpr U32 most_tlb_entries = 16384;

    Ticks instruction_interval;
    Ticks load_interval;
    Ticks vector_load_interval;
    Ticks store_interval;
    Ticks jump_interval;
    Ticks copied_byte_interval;
    std::array<Ticks, unit_count> unit_latency;
    Ticks vector_interval;
    Ticks divide_interval;
    Ticks mispredict;
    Ticks replay;
    Ticks fetch_ahead;
    Ticks forwarding;
    Ticks renaming;
    U32 window;
    U32 store_buffer;

    std::array<Ticks, depth_count> latency;
    std::array<Ticks, depth_count> read_interval;
    std::array<Ticks, depth_count> write_back_interval;
    Ticks set_load_interval;
    Ticks set_write_back_interval;
    U64 l2_lifetime_cycles;   ///< 0 for no limit
    U64 llc_lifetime_cycles;  ///< likewise, and then neither has one
    U32 outstanding_misses;
    U32 prefetch_stride_bytes;
    U32 stream_depth;
    U32 stride_depth;
    Ticks next_line_gain;  ///< of a line from memory that a miss beside it has sent for
    U32 next_line_reach;
    Ticks transfer;  ///< of a line from another core
    Ticks tenure;    ///< for which a core then keeps a line that another wants

    Ticks tlb_hit;
    Ticks walk;
    Ticks walk_interval;
    U32 first_tlb_entries;
    U32 tlb_entries;
};

}  // namespace countersign::sim
