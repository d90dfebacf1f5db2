#pragma once

#include <countersign/backend.hpp>

#include <map>
#include <string>
#include <vector>

namespace countersign {

/// What the calls of a region add up to, on one thread or on several.
struct RegionSums {
    std::uint64_t calls = 0;
    std::uint64_t lost_calls = 0;
    /// Why they were lost.
    Obstacle problem;
    /// One of each per counter.
    std::vector<Tally> tallies;
    std::vector<double> costs;

    void add(const RegionSums& other);
};

struct RegionFacts {
    static constexpr std::int64_t unknown_thread = -1;

    std::string name;
    /// By the kernel's thread id.
    std::map<std::int64_t, RegionSums> threads;
    std::uint64_t unended = 0;
    std::uint64_t stray_ends = 0;
    /// In some process one thread alone entered it, while others worked.
    bool misses_other_threads = false;
    bool covers_thread = false;
    bool covers_process = false;
};

struct RegionReport {
    /// In the order of their first begins.
    std::vector<RegionFacts> regions;
    /// Every thread that used a marker, oldest first.
    std::vector<std::int64_t> threads;
    /// Why some process's regions are missing.
    std::vector<std::string> caveats;
    /// Some process found the folder.
    bool was_joined = false;
    /// Some process pinned counters to the PMU.
    bool has_pinned = false;
    /// What those counted in all, inside regions and out, as far as their processes could tell. One per counter.
    std::vector<Tally> held;
};

/// Reads every process's region file in `folder`. The program could write to them, so nothing in them is trusted.
[[nodiscard]] RegionReport read_region_files(const std::string& folder, std::size_t counters);
/// Where the program's markers have a region of the same name, it stays theirs.
void add_backend_regions(RegionReport& report, const std::vector<BackendRegion>& regions, std::size_t counters);

}  // namespace countersign
