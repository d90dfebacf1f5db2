#pragma once

#include <countersign/backend.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

/// The layout of a region file: a header, then records end to end. Each record has one writer, which updates it in
/// place and in an order that leaves it whole if the process dies at any instruction.
namespace countersign::records {

inline constexpr std::string_view file_prefix = "regions-";
/// A cache line, so that threads share none.
inline constexpr std::size_t alignment = 64;

struct alignas(alignment) FileHeader {
    std::uint64_t format;
    std::int64_t process;
    /// The errno that kept the file from growing, if any did.
    std::int32_t growth_error;
    /// The process has pinned counters to the PMU.
    std::uint32_t has_pinned;
};

/// A record is `unfinished` until its writer has filled it in. Padding and calibration stay so.
enum class Kind : std::uint8_t { unfinished, meter, region, problem, held };

struct Header {
    /// Up to the next record; 0 after the last.
    std::uint32_t bytes;
    std::atomic<Kind> kind;
    Coverage coverage;
    /// The meter that wrote it, numbered within the file.
    std::uint32_t meter;
    std::uint32_t text_bytes;
};

/// What measuring adds to one counter.
struct Cost {
    /// To a region, from its own begin and end.
    double empty_region;
    /// To a region, from each begin or end inside it.
    double inner_marker;
};

/// One thread's measuring at one coverage. One Cost per counter follows.
struct Meter : Header {
    std::int64_t thread;

    [[nodiscard]] std::span<Cost> costs(std::size_t counters) { return {reinterpret_cast<Cost*>(this + 1), counters}; }
};

/// Why a meter could not count some calls. The text follows: the reason, and then the remedy.
struct Problem : Header {
    std::uint32_t reason_bytes;

    [[nodiscard]] char* text() { return reinterpret_cast<char*>(this + 1); }
};

/// All that one set of pinned counters counted in its life. One Tally per counter follows.
struct Held : Header {
    [[nodiscard]] Tally* tallies() { return reinterpret_cast<Tally*>(this + 1); }
    [[nodiscard]] static std::size_t size(std::size_t counters) { return sizeof(Held) + counters * sizeof(Tally); }
};

/// Sums over a region's calls, in which a recursive call counts only as part of its caller. One Tally per counter
/// follows.
struct Totals {
    std::uint64_t outermost_calls;
    std::uint64_t inner_markers;

    [[nodiscard]] Tally* tallies() { return reinterpret_cast<Tally*>(this + 1); }
    [[nodiscard]] static std::size_t size(std::size_t counters) { return sizeof(Totals) + counters * sizeof(Tally); }
};

inline void count_saturating(std::uint32_t& count) { count += count < UINT32_MAX ? 1 : 0; }

/// One name on one meter. The name follows with a zero byte, and then two Totals: an end writes the spare one and then
/// counts the call, which makes it the current one.
struct Region : Header {
    std::atomic<std::uint64_t> calls;
    /// Begins that have had no end yet.
    std::uint64_t open;
    std::uint32_t stray_ends;
    /// Calls whose counts are missing from the totals.
    std::uint32_t lost_calls;
    /// CPU time of this thread and of the process's others, during a sample of the calls.
    float own_ns;
    float others_ns;
    /// It means something to the writer alone.
    void* innermost_call;

    [[nodiscard]] char* text() { return reinterpret_cast<char*>(this + 1); }
    [[nodiscard]] std::string_view name() { return {text(), text_bytes}; }
    /// The totals as they are after `call_count` calls.
    [[nodiscard]] Totals& totals(std::uint64_t call_count, std::size_t counters) {
        return *reinterpret_cast<Totals*>(text() + padded(text_bytes) + call_count % 2 * Totals::size(counters));
    }
    /// Counts a call that adds nothing to the totals.
    void count_bare_call(std::size_t counters) {
        const std::uint64_t before = calls.load(std::memory_order_relaxed);
        totals(before + 1, counters) = totals(before, counters);
        std::copy_n(totals(before, counters).tallies(), counters, totals(before + 1, counters).tallies());
        calls.store(before + 1, std::memory_order_release);
    }
    [[nodiscard]] static std::size_t size(std::size_t name_bytes, std::size_t counters) {
        return sizeof(Region) + padded(name_bytes) + 2 * Totals::size(counters);
    }
    [[nodiscard]] static std::size_t padded(std::size_t bytes) { return (bytes + 8) / 8 * 8; }
};

}  // namespace countersign::records
