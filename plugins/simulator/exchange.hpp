#pragma once

// What the plugin and its Valgrind tool agree on. They are always built and installed together.

#include "model/trace.hpp"
#include "support/simulator_requests.hpp"

namespace countersign::sim {

inline constexpr U32 max_threads = 4096;

/// Files in the run's private folder.
inline constexpr const char* exchange_file = "exchange";
inline constexpr const char* log_file = "valgrind.log";
inline constexpr const char* profile_file_prefix = "profile.";

using CounterMask = U32;
constexpr CounterMask bit_of(Counter counter) { return CounterMask{1} << counter; }

/// The counters that a model so configured keeps.
constexpr CounterMask available_counters(const ModelConfig& model) {
    CounterMask missing = model.model_dtlb ? 0 : bit_of(dtlb_load_misses_counter);
    for (const Level level : all_levels) {
        if (!model.find_strides) missing |= bit_of(miss_counter(level, MissCount::strided));
        for (const MissCount cause : {MissCount::cold, MissCount::capacity, MissCount::conflict})
            if (!model.find_causes) missing |= bit_of(miss_counter(level, cause));
    }
    return (bit_of(counter_count) - 1) & ~missing;
}

using Text = std::array<char, 256>;

/// One file that every process of the run maps and adds to as it goes, so that nothing is counted twice, and no kill,
/// `exec`, `chdir` or closed descriptor loses what was counted.
struct Exchange {
    // Written by the plugin.
    ModelConfig model;
    CounterMask attributed;  ///< counters to keep for each instruction and data object
    bool check_translations;
    bool use_vex_optimiser;  ///< in place of ours

    // Written by the tool.
    alignas(64) Counts totals;
    U64 programs_started;
    U64 profiles;  ///< files begun, numbered from 0
    U64 forks;
    U64 threads_started;  ///< besides each process's first
    U64 unfinished;       ///< processes that are starting or running, or were killed
    U64 clock_watchers;   ///< processes that kept reading the clock
    U64 unsimulated;      ///< programs that had to run outside the simulator
    U64 unknown_instructions;
    U64 fatal_instructions;  ///< those of them that met no signal handler
    std::array<U8, 16> unknown_instruction;
    Text unsimulated_program;
    Text failure;
};

/// Client requests of the plugin's own, besides those in <countersign/simulation.hpp>.
inline constexpr U64 snapshot_request = simulation::first_private_request;  ///< (Counts*, for the whole process?)
inline constexpr U64 available_counters_request = snapshot_request + 1;     ///< returns a CounterMask

/// A ModuleAddress in one word.
using Place = U64;
inline constexpr unsigned place_offset_bits = entry::address.bits;
constexpr Place place_in(U64 module, U64 offset) { return module << place_offset_bits | offset; }

/// A profile file is a series of 64-bit words: each record is one of these, the number of words that follow, and
/// those words. Modules and objects are numbered in the order they appear.
enum class ProfileRecord : U8 {
    module,  ///< its path, padded with zeros
    global,  ///< a Place inside it
    heap,    ///< the Places that its allocation returns to
    stack,
    row,  ///< the Place of the code, the object's number plus one or else 0, its stride, then each attributed counter
    end
};

}  // namespace countersign::sim
