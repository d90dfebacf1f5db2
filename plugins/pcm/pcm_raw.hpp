#pragma once

#include <countersign/plan.hpp>
#include "support/helper_process.hpp"

namespace countersign::pcm {

/// Whether one of the fixed counters, which PCM always programs, serves `counter`.
[[nodiscard]] bool is_fixed(const Counter& counter);

/// A running `pcm-raw` that follows one process and its later children. Failures are thrown as Error.
class PcmRaw {
public:
    /// Returns once it is counting.
    PcmRaw(pid_t pid, std::span<const Counter> counters);
    ~PcmRaw();

    /// One total per counter, from a sample that was taken after this call began.
    [[nodiscard]] std::vector<Tally> totals();
    /// The family 6 model that PCM detected; 0 if it did not say.
    [[nodiscard]] unsigned cpu_model() const;

private:
    bool take_row(std::chrono::milliseconds timeout);
    void take_samples(std::uint64_t count);
    Obstacle why_ended();

    std::vector<std::string> row_names_;
    HelperProcess process_;
    /// By row name.
    std::map<std::string, std::uint64_t> totals_;
    /// General events are printed after the fixed ones.
    std::string last_row_name_;
    std::uint64_t samples_ = 0;
};

}  // namespace countersign::pcm
