#pragma once

#include <countersign/geometry.hpp>
#include <countersign/value.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace countersign {

/// Which code a count covers.
enum class Privilege : std::uint8_t { user, user_and_kernel, kernel };
constexpr std::array<std::string_view, 3> names_of(Privilege /*tag*/) { return {"user", "user+kernel", "kernel"}; }

/// Whose work a count covers.
enum class Scope : std::uint8_t { task, cpu };
constexpr std::array<std::string_view, 2> names_of(Scope /*tag*/) { return {"task", "cpu"}; }

/// How to program a hardware counter, as perf_event's raw `config` and `config1`.
struct Encoding {
    std::uint64_t config = 0;
    /// The offcore-response or load-latency register.
    std::uint64_t config1 = 0;
    /// The kernel's name for the PMU on a hybrid CPU ("cpu_core", "cpu_atom"); empty for the only core PMU.
    std::string pmu;
    /// The general counters that can count it; empty for any.
    std::vector<std::uint32_t> counters;
    /// The fixed counter that can count it, if any.
    std::optional<std::uint32_t> fixed;
    /// It counts only while precise sampling is on, as a load-latency event does.
    bool sampled_only = false;
    /// The CPU can say exactly which instruction caused it.
    bool precise = false;

    bool operator==(const Encoding&) const = default;

    static constexpr auto fields() {
        return std::tuple{required_field("config", &Encoding::config),
                          field("config1", &Encoding::config1),
                          field("pmu", &Encoding::pmu),
                          field("counters", &Encoding::counters),
                          field("fixed", &Encoding::fixed),
                          field("sampled_only", &Encoding::sampled_only),
                          field("precise", &Encoding::precise)};
    }
};

/// One thing that a backend counts. With an encoding, a backend programs exactly that and `name` is only a label.
/// Without one it goes by `name`: a portable name (`page_faults`, or `llc.misses` for a model) or one of its own.
struct Counter {
    std::string name;
    std::optional<Encoding> encoding;
    Privilege privilege = Privilege::user;
    /// Counters of one group fit the PMU together. Groups are numbered from 0 and take turns if they do not all fit.
    std::uint32_t group = 0;

    static constexpr auto fields() {
        return std::tuple{required_field("name", &Counter::name), field("encoding", &Counter::encoding),
                          field("privilege", &Counter::privilege), field("group", &Counter::group)};
    }
};

struct Term {
    /// An index into `Plan::counters`.
    std::uint32_t counter = 0;
    /// +1 or -1.
    std::int32_t sign = 1;

    static constexpr auto fields() {
        return std::tuple{required_field("counter", &Term::counter), field("sign", &Term::sign)};
    }
};

/// An event that the user sees: a sum or difference of counters.
struct PlannedEvent {
    std::string name;
    std::vector<Term> terms;
    /// What it really counts on this CPU, in a few words. Readings that differ here are not comparable.
    std::string meaning;
    /// It has not been seen to count, on a machine that may filter events. A 0 then proves nothing.
    bool unproven = false;

    static constexpr auto fields() {
        return std::tuple{required_field("name", &PlannedEvent::name), required_field("terms", &PlannedEvent::terms),
                          field("meaning", &PlannedEvent::meaning), field("unproven", &PlannedEvent::unproven)};
    }
};

/// The parameters of a timing model, by the names that formulas use: `core_frequency`, `latency.LEVEL` and
/// `timing.NAME`.
using Timing = std::map<std::string, double>;
inline constexpr std::string_view timing_prefix = "timing.";

/// A function of the program's that hands out memory and returns its address.
struct NamedAllocator {
    /// With its namespace or class, as in "Arena::take".
    std::string function;
    /// Which of its integer and pointer arguments is the size in bytes, from 1. A method's first is its object.
    std::uint32_t size_argument = 1;

    static constexpr auto fields() {
        return std::tuple{required_field("function", &NamedAllocator::function),
                          field("size_argument", &NamedAllocator::size_argument)};
    }
};

/// Everything a backend needs for one run of a program. Backends read `counters`; the core adds them up into `events`.
struct Plan {
    std::vector<Counter> counters;
    std::vector<PlannedEvent> events;
    /// For simulating backends.
    Caches caches;
    Pages pages = Pages::scattered;
    /// Empty unless time is to be predicted.
    Timing timing;
    /// For a backend that samples: one sample per this many events. Empty for a default that suits each event.
    std::optional<std::uint64_t> period;
    /// For a simulator that attributes: keep each thread's rows apart.
    bool per_thread = false;
    /// For the same: allocators besides those that it knows.
    std::vector<NamedAllocator> allocators;
    /// For a backend that samples: the region whose markers signal to it.
    std::optional<std::string> sampled_region;

    static constexpr auto fields() {
        return std::tuple{field("counters", &Plan::counters),
                          field("events", &Plan::events),
                          field("caches", &Plan::caches),
                          field("pages", &Plan::pages),
                          field("timing", &Plan::timing),
                          field("period", &Plan::period),
                          field("per_thread", &Plan::per_thread),
                          field("allocators", &Plan::allocators),
                          field("sampled_region", &Plan::sampled_region)};
    }
};

/// A counter's running total, unscaled. A backend that never multiplexes leaves both times at 0.
struct Tally {
    std::uint64_t count = 0;
    std::uint64_t enabled_ns = 0;
    std::uint64_t running_ns = 0;

    Tally& operator+=(const Tally& other) {
        count += other.count;
        enabled_ns += other.enabled_ns;
        running_ns += other.running_ns;
        return *this;
    }
    /// The share of its time for which the counter was on the PMU.
    [[nodiscard]] double running_share() const {
        return running_ns >= enabled_ns ? 1 : static_cast<double>(running_ns) / static_cast<double>(enabled_ns);
    }
    friend Tally operator+(Tally sum, const Tally& other) { return sum += other; }
    friend Tally operator-(const Tally& later, const Tally& earlier) {
        return {later.count - earlier.count, later.enabled_ns - earlier.enabled_ns,
                later.running_ns - earlier.running_ns};
    }
};

/// The value of `event` from one tally per counter of `plan`: summed over terms and core types, scaled where
/// multiplexed, and `unavailable` if a counter never ran or an unproven event read 0. `exact` is the quality of a count
/// that needs no scaling.
[[nodiscard]] COUNTERSIGN_API Value value_of(const PlannedEvent& event, const Plan& plan,
                                             std::span<const Tally> tallies, Quality exact);

/// What `event` programs, as "r412e" or "r4d1+r7d2"; empty if its counters go by name.
[[nodiscard]] COUNTERSIGN_API std::string encoding_text(const PlannedEvent& event, const Plan& plan);

}  // namespace countersign
