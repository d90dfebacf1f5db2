#pragma once

// What the plugin and its Valgrind tool agree on. They are always built and installed together.

#include <countersign/module_names.hpp>
#include "model/layout/access_sampler.hpp"
#include "model/layout/line_follower.hpp"
#include "model/layout/reuse_distances.hpp"
#include "support/simulator_requests.hpp"

namespace countersign::sim {

inline constexpr U32 max_threads = 4096;

/// Files in the run's private folder.
inline constexpr const char* exchange_file = "exchange";
inline constexpr const char* profile_file_prefix = "profile.";
inline constexpr const char* kept_file_prefix = "file.";        ///< and the hash of its FileIdentity
inline constexpr const char* counted_regions_file = "counted";  ///< of CountedRegions

using CounterMask = U64;
constexpr CounterMask bit_of(Counter counter) { return CounterMask{1} << counter; }

inline constexpr CounterMask time_counters = bit_of(variance_counter) - bit_of(first_time_counter);

/// The counters that a model so configured keeps.
constexpr CounterMask available_counters(const ModelConfig& model) {
    CounterMask missing = model.model_dtlb ? 0 : bit_of(dtlb_load_misses_counter);
    if (!model.predict_time) missing |= time_counters | bit_of(variance_counter);
    for (const Level level : all_levels) {
        if (!model.find_strides) missing |= bit_of(miss_counter(level, MissCount::strided));
        for (const MissCount cause : {MissCount::cold, MissCount::capacity, MissCount::conflict})
            if (!model.find_causes) missing |= bit_of(miss_counter(level, cause));
    }
    return (bit_of(counter_count) - 1) & ~missing;
}

using Text = std::array<char, 256>;
inline constexpr std::size_t longest_region_name = 1023;

/// Some calls of a region that Callgrind's client requests mark.
struct CountedRegion {
    std::array<char, longest_region_name + 1> name;
    U64 calls;
    Counts counts;
};

/// Tells one version of a file from another.
struct FileIdentity {
    U64 inode;
    U64 bytes;
    U64 modified_s;
    U64 modified_ns;

    bool operator==(const FileIdentity&) const = default;
    [[nodiscard]] constexpr U64 hash() const {
        return mixed(mixed(mixed(mixed(0, inode), bytes), modified_s), modified_ns);
    }
};

/// One file that every process of the run maps and adds to as it goes, so that nothing is counted twice, and no kill,
/// `exec`, `chdir` or closed descriptor loses what was counted.
struct Exchange {
    static constexpr std::size_t most_allocators = 16;
    struct NamedAllocator {
        Text name;
        Text mangled;  ///< as part of a C++ or Rust symbol
        U8 size_argument;
        bool was_called;  ///< written by the tool
    };

    // Written by the plugin.
    ModelConfig model;
    CounterMask attributed;  ///< counters to keep for each instruction and data object
    bool attributes_by_thread;
    bool samples_layout;
    bool check_translations;
    bool use_vex_optimiser;   ///< in place of ours
    int profile_store;        ///< the id of a ProfileStore in System V shared memory, or -1
    long profile_store_time;  ///< of its last change, to know it by
    U64 profile_store_chunks;
    U64 mount_namespace;  ///< countersign's
    U64 allocator_count;
    std::array<NamedAllocator, most_allocators> allocators;

    // Written by the tool.
    alignas(64) Counts totals;
    U64 row_lookups;
    U64 pooled_lookups;  ///< those of them whose paths were sampled
    U64 programs_started;
    U64 profiles;                    ///< begun, numbered from 0
    bool has_profile_outside_store;  ///< in part or whole
    bool has_lost_regions;
    U64 forks;
    U64 threads_started;  ///< besides each process's first
    bool has_spun;        ///< a thread has, and its waiting was left out
    U64 cpus_seen;        ///< by the last program to ask for them or to start a thread; 0 if none did
    U64 unfinished;       ///< processes that are starting or running, or were killed
    U64 clock_watchers;   ///< processes that kept reading the clock
    U64 unsimulated;      ///< programs that had to run outside the simulator
    U64 unknown_instructions;
    U64 fatal_instructions;  ///< those of them that met no signal handler
    std::array<U8, 16> unknown_instruction;
    Text unsimulated_program;
    Text failure;
    Text failure_remedy;
    std::array<bool, 1024> refused_calls;  ///< by number; the last stands for all beyond
};

/// Client requests of the plugin's own, besides those in <countersign/simulation.hpp>.
inline constexpr U64 snapshot_request = simulation::first_private_request;  ///< (Counts*, for the whole process?)
inline constexpr U64 available_counters_request = snapshot_request + 1;     ///< returns a CounterMask

/// A ModuleAddress in one word.
using Place = U64;
inline constexpr unsigned place_offset_bits = entry::address.bits;
constexpr Place place_in(U64 module, U64 offset) { return module << place_offset_bits | offset; }

/// A process's profile is a series of 64-bit words: each record is one of these, the number of words that follow, and
/// those words. Modules, objects, sites and accesses are numbered from 0 in the order they appear, and paths and sets
/// of regions from 1. A row's path may come after it.
enum class ProfileRecord : U8 {
    module,  ///< a FileIdentity, the process's id, and its path padded with zeros
    global,  ///< a Place inside it, and its bytes or 0
    heap,    ///< HeapBlocks, and a HeapCall for each of its allocation's calls, innermost first
    stack,
    site,         ///< a Place, and a StrideVote
    path,         ///< the number of a shorter one or else 0, and that of one more call's site
    region_set,   ///< the number of a smaller one or else 0, and the process's own number for one more region
    region_name,  ///< that last number, and a name padded with zeros
    row,          ///< a RowHead, LineCounts, each attributed counter, and a spare word
    shared_row,   ///< a RowHead, and a SharedRow
    accesses,     ///< ObjectAccesses
    offsets,      ///< the number of some accesses, and an OffsetSample
    reuses,       ///< the number of an object plus one, or 0 for other data, and ReusesByClass
    end           ///< of a file
};

/// The blocks that were allocated through one series of calls.
struct HeapBlocks {
    U64 count;
    Progression bytes;
    U64 peak_bytes;
};

struct HeapCall {
    U64 site;
    U64 peak_bytes;  ///< of all blocks that have the same calls up to this one
};

/// What one instruction did to one object.
struct ObjectAccesses {
    Place code;
    U32 object;
    U32 bytes;  ///< of each
    U64 count;
    Progression offsets;
};

using OffsetSample = std::array<U64, 64>;
using ReusesByClass = std::array<U64, reuse_class::count>;

struct RowHead {
    U32 site;
    U32 object_plus_one;
    U32 path;
    U32 regions;
    U64 thread;  ///< or 0
};

/// What one thread's instruction did to a line that threads fought over, or to any others that they shared.
struct SharedRow {
    U64 line;          ///< its address, or 0 for those others
    U64 object_start;  ///< or 0 if that is not known
    U64 bytes;         ///< a bit for each 64th of the line
    U64 reads;
    U64 writes;
    U64 misses;
    U64 false_misses;
    U64 waits;  ///< the misses, and the writes that waited for readers
};

/// Finds the step between most of an instruction's L1d misses, if there is one, by majority vote.
struct StrideVote {
    U64 address;
    U64 stride;
    U64 lead;
    U64 votes;

    void add(U64 next_address) {
        const U64 step = next_address - std::exchange(address, next_address);
        ++votes;
        stride ^= (stride ^ step) & -U64{lead == 0};
        lead += 2 * U64{step == stride} - 1;
    }
    [[nodiscard]] U64 winner() const { return lead > 1 && 4 * lead >= votes ? stride : 0; }
};

/// Where processes keep their profiles while they count. One that ends moves its own to a file, to free the memory. So
/// what stays is that of a process that was killed, still runs, or could not write: none of which loses its sites.
struct ProfileStore {
    static constexpr U64 most_chunks = 16384;
    static constexpr U64 chunk_words = 32768;
    struct Chunk {
        U64 profile_plus_one;  ///< or 0 if it is free
        U64 position;          ///< among that profile's chunks
        U64 used_words;        ///< by whole records
    };

    static constexpr U64 bytes_for(U64 chunks) { return sizeof(ProfileStore) + chunks * chunk_words * sizeof(U64); }
    U64* words_of(U64 chunk) { return reinterpret_cast<U64*>(this + 1) + chunk * chunk_words; }

    alignas(65536) std::array<Chunk, most_chunks> chunks;
};

}  // namespace countersign::sim
