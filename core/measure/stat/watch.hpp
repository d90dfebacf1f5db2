#pragma once

#include <countersign/stat.hpp>
#include "support/files.hpp"

#include <chrono>

namespace countersign {

/// Waits for a process's end, a deadline or an Interrupt, whichever is first, with no signal handler of its own.
class InterruptWatch {
public:
    using Clock = std::chrono::steady_clock;

    /// `child` is our own command and gets the forwarded signals; `attached` is somebody else's process. Either may be
    /// 0.
    InterruptWatch(Interrupt* interrupt, pid_t child, pid_t attached);
    ~InterruptWatch();

    /// True at the deadline. False once the child has ended or, without one, the process has or we are interrupted.
    bool runs_until(Clock::time_point deadline);

private:
    void pass_signals_on();
    [[nodiscard]] bool has_ended() const;

    Interrupt* interrupt_;
    pid_t child_;
    pid_t watched_;
    Descriptor process_;
    Descriptor wake_;
};

}  // namespace countersign
