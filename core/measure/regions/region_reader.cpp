#include "region_reader.hpp"

#include "runtime/regions/region_records.hpp"
#include "runtime/session/session_setup.hpp"
#include "support/files.hpp"

#include <algorithm>
#include <filesystem>
#include <set>
#include <unordered_map>

namespace countersign {
namespace {

/// Ids count up from ours until they wrap, so this orders threads and processes by age.
std::uint32_t birth_order(std::int64_t id) {
    static const pid_t ours = ::getpid();
    return static_cast<std::uint32_t>(id - ours);
}

/// One process's file, with its records sorted by kind.
struct ProcessRecords {
    std::string content;
    std::int64_t process = 0;
    std::map<std::uint32_t, records::Meter*> meters;
    std::map<std::uint32_t, Obstacle> problems;
    std::vector<records::Region*> regions;
    bool has_pinned = false;
    std::vector<records::Held*> held;
};

/// False if a record does not fit its place.
bool index_records(ProcessRecords& file, std::size_t counters) {
    for (std::size_t offset = sizeof(records::FileHeader); offset + records::alignment <= file.content.size();) {
        auto* record = reinterpret_cast<records::Header*>(file.content.data() + offset);
        if (record->bytes == 0) break;
        offset += record->bytes;
        if (record->bytes % records::alignment != 0 || offset > file.content.size()) return false;
        if (record->kind == records::Kind::meter) {
            if (sizeof(records::Meter) + counters * sizeof(records::Cost) > record->bytes) return false;
            file.meters[record->meter] = static_cast<records::Meter*>(record);
        } else if (record->kind == records::Kind::problem) {
            auto& problem = static_cast<records::Problem&>(*record);
            if (sizeof problem + problem.text_bytes > problem.bytes || problem.reason_bytes > problem.text_bytes)
                return false;
            const std::string text{problem.text(), problem.text_bytes};
            file.problems[record->meter] = {text.substr(0, problem.reason_bytes), text.substr(problem.reason_bytes)};
        } else if (record->kind == records::Kind::held) {
            if (records::Held::size(counters) > record->bytes) return false;
            file.held.push_back(static_cast<records::Held*>(record));
        } else if (record->kind == records::Kind::region) {
            if (records::Region::size(record->text_bytes, counters) > record->bytes) return false;
            if (!file.meters.contains(record->meter)) return false;
            file.regions.push_back(static_cast<records::Region*>(record));
        }
    }
    return true;
}

/// Returns what is wrong with the file, if anything is. Its sound records are kept.
std::optional<std::string> load_records(ProcessRecords& file, const std::string& path, std::size_t counters) {
    const std::string room = "set TMPDIR to a folder with free space, and check `ulimit -f` and `ulimit -n`";
    file.content = read_file(path, UINT64_MAX);
    records::FileHeader header{};
    file.content.copy(reinterpret_cast<char*>(&header), sizeof header);
    if (header.format == 0) return "a process could not save its regions; " + room;
    if (header.format != region_format)
        return "a process uses another version of libcountersign, so its regions are missing; link it with this one";
    file.process = header.process;
    file.has_pinned = header.has_pinned != 0;
    if (!index_records(file, counters)) return "a process overwrote the record of its regions, so some are missing";
    if (header.growth_error != 0)
        return os_error("some regions are missing, because a process could not save them", header.growth_error, room)
            .what();
    return std::nullopt;
}

RegionSums sums_of(records::Region& region, ProcessRecords& file, std::size_t counters) {
    records::Totals& totals = region.totals(region.calls, counters);
    RegionSums sums{.calls = region.calls,
                    .lost_calls = region.lost_calls,
                    .problem = region.lost_calls > 0 ? file.problems[region.meter] : Obstacle{},
                    .tallies = {totals.tallies(), totals.tallies() + counters}};
    for (const records::Cost& cost : file.meters.at(region.meter)->costs(counters))
        sums.costs.push_back(cost.empty_region * static_cast<double>(totals.outermost_calls) +
                             cost.inner_marker * static_cast<double>(totals.inner_markers));
    return sums;
}

/// The clocks are read one after the other, and a runtime's helper threads wake now and then: neither is work.
bool others_worked(const records::Region& region) {
    constexpr float least_ns = 50'000;
    return region.others_ns > std::max(least_ns, region.own_ns / 20);
}

}  // namespace

void RegionSums::add(const RegionSums& other) {
    calls += other.calls;
    lost_calls += other.lost_calls;
    if (problem.reason.empty()) problem = other.problem;
    tallies.resize(other.tallies.size());
    costs.resize(other.costs.size());
    for (std::size_t i = 0; i < tallies.size(); ++i) {
        tallies[i] += other.tallies[i];
        costs[i] += other.costs[i];
    }
}

RegionReport read_region_files(const std::string& folder, std::size_t counters) {
    RegionReport report{.held = std::vector<Tally>(counters)};
    std::vector<std::unique_ptr<ProcessRecords>> files;
    std::error_code unlisted;
    for (const auto& entry : std::filesystem::directory_iterator{folder, unlisted}) {
        if (!entry.path().filename().string().starts_with(records::file_prefix)) continue;
        files.push_back(std::make_unique<ProcessRecords>());
        try {
            if (auto fault = load_records(*files.back(), entry.path(), counters)) report.caveats.push_back(*fault);
        } catch (const Error& error) {
            report.caveats.push_back(std::string{"a process's regions are missing: "} + error.what());
        }
    }
    report.was_joined = !files.empty();
    std::ranges::sort(files, {}, [](const auto& file) { return birth_order(file->process); });

    std::unordered_map<std::string_view, std::size_t> places;
    std::set<std::int64_t> threads;
    for (const auto& file : files) {
        report.has_pinned |= file->has_pinned;
        for (records::Held* held : file->held)
            for (std::size_t i = 0; i < counters; ++i) report.held[i] += held->tallies()[i];
        std::unordered_map<std::string_view, std::size_t> entering_threads;
        for (records::Region* region : file->regions) ++entering_threads[region->name()];
        for (records::Region* region : file->regions) {
            const auto [place, is_new] = places.try_emplace(region->name(), report.regions.size());
            if (is_new) report.regions.push_back({.name = std::string{region->name()}});
            RegionFacts& facts = report.regions[place->second];
            facts.unended += region->open;
            facts.stray_ends += region->stray_ends;
            if (region->calls == 0) continue;

            const std::int64_t thread = file->meters.at(region->meter)->thread;
            threads.insert(thread);
            facts.threads[thread].add(sums_of(*region, *file, counters));
            (region->coverage == Coverage::process ? facts.covers_process : facts.covers_thread) = true;
            facts.misses_other_threads |= entering_threads[region->name()] == 1 && others_worked(*region);
        }
    }
    report.threads.assign(threads.begin(), threads.end());
    std::ranges::sort(report.threads, {}, birth_order);
    return report;
}

void add_backend_regions(RegionReport& report, const std::vector<BackendRegion>& regions, std::size_t counters) {
    std::set<std::string> marked;
    for (const RegionFacts& region : report.regions) marked.insert(region.name);
    for (const BackendRegion& region : regions) {
        if (marked.contains(region.name)) continue;
        RegionSums sums{.calls = region.calls, .tallies = region.tallies, .costs = std::vector<double>(counters)};
        sums.tallies.resize(counters);
        report.regions.push_back({.name = region.name, .threads = {{RegionFacts::unknown_thread, sums}}});
    }
}

}  // namespace countersign
