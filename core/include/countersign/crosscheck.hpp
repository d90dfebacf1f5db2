#pragma once

#include <countersign/stat.hpp>
#include <countersign/table.hpp>

#include <functional>
#include <string>
#include <vector>

namespace countersign {

/// The event that a native crosscheck reports: what each tool itself calls LLC misses.
inline constexpr const char* own_llc_misses_event = "own_llc_misses";

/// Where counts differ, a crosscheck goes on for at most this many rounds, to tell a difference from noise.
inline constexpr std::uint32_t deciding_rounds = 16;

struct CrosscheckProgress {
    std::vector<std::string> backends;
    /// Whose turn it is, as an index into `backends`.
    std::size_t turn = 0;
    /// From 1. It goes past the request's `repeats` in a run that needs deciding.
    std::uint32_t round = 0;
};

/// `repeats` is the least number of rounds, and `backend` is not used.
struct CrosscheckRequest : StatRequest {
    /// Empty for every backend that works here.
    std::vector<std::string> backends;
    /// The largest difference that is still agreement, as a share of the larger count.
    double tolerance = 0.05;
    /// Compare what each tool itself calls LLC misses, rather than the selection.
    bool native = false;
    std::function<void(const CrosscheckProgress&)> on_progress;
};

/// Runs the command through each backend in turn, round after round, and judges the totals. Throws Error, before the
/// program starts, if a named backend cannot run or no backend can count a named event.
[[nodiscard]] COUNTERSIGN_API Run crosscheck(const CrosscheckRequest& request, const Context& context = {});

struct Judgement {
    std::vector<Verdict> verdicts;
    /// Some counts differ by more than the tolerance, and more repeats could change their verdict.
    bool wants_more_repeats = false;
};

/// For each event and region of `run`, a verdict on each set of backends that count the same thing, and then one on
/// those that do not. A backend that says in `setting_key::omitted_by` what it left out is excused for counting less.
[[nodiscard]] COUNTERSIGN_API Judgement judge(const Run& run, double tolerance);

}  // namespace countersign
