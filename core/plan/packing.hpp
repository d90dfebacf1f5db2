#pragma once

#include <cstdint>
#include <span>
#include <vector>

// Which counters can run together. Nothing here knows a name or a file.
namespace countersign {

/// A set of one PMU's counters: general ones from bit 0, and fixed ones from `first_fixed_bit`.
using CounterMask = std::uint64_t;
inline constexpr unsigned first_fixed_bit = 32;
inline constexpr CounterMask any_general_counter = (CounterMask{1} << first_fixed_bit) - 1;

/// What one counter of a plan asks of its PMU.
struct Demand {
    /// An index into the budgets.
    std::size_t pmu = 0;
    /// It needs one of these, or no counter at all if there are none.
    CounterMask counters = 0;
    bool alone = false;
    bool exclusive = false;
    /// Demands with the same event code share the extra registers.
    std::uint32_t code = 0;
    std::uint64_t extra = 0;
};

struct Budget {
    std::uint32_t general_counters = 0;
    /// How many of them a group with an exclusive demand may use.
    std::uint32_t general_counters_if_exclusive = 0;
    std::uint32_t extra_registers = 2;
    /// Something else, such as the watchdog, always holds one of these.
    CounterMask held = 0;
    /// How many times each demand is opened.
    std::uint32_t copies = 1;
};

/// Indexes of demands or of events, without repeats.
using Members = std::vector<std::size_t>;

class Packer {
public:
    /// Each of `events` lists the demands that it adds up.
    Packer(std::vector<Budget> budgets, std::vector<Demand> demands, std::vector<Members> events)
        : budgets_{std::move(budgets)}, demands_{std::move(demands)}, events_{std::move(events)} {}

    /// For a marked program, whose regions have counters of their own beside the whole command's.
    [[nodiscard]] Packer opening_each_twice() const;

    [[nodiscard]] Members demands_of(const Members& events) const;
    [[nodiscard]] bool demands_fit(const Members& demands) const;
    [[nodiscard]] bool events_fit(const Members& events) const { return demands_fit(demands_of(events)); }

    /// Takes each of `events` in turn if it fits beside those taken so far, and otherwise adds it to `left_out`.
    [[nodiscard]] Members first_that_fit(const Members& events, Members& left_out) const;
    /// Divides `events`, each of which fits by itself, into few bins that each fit. The events of a formula stay
    /// together where they can, and earlier formulas come first.
    [[nodiscard]] std::vector<Members> bins(const Members& events, std::span<const Members> formulas) const;
    /// Divides `demands`, each of which fits by itself, into few groups that each fit.
    [[nodiscard]] std::vector<Members> groups(const Members& demands) const;

private:
    [[nodiscard]] std::vector<Members> clusters(const Members& events, std::span<const Members> formulas) const;

    std::vector<Budget> budgets_;
    std::vector<Demand> demands_;
    std::vector<Members> events_;
};

[[nodiscard]] Members united(Members first, const Members& second);

}  // namespace countersign
