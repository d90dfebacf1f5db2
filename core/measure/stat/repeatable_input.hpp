#pragma once

#include "support/files.hpp"

#include <memory>

namespace countersign {

/// Gives each of several runs of a program the same standard input: ours. A file is rewound, a terminal is left alone,
/// and a pipe is recorded as the program reads it, so one that never closes delays nothing.
class COUNTERSIGN_API RepeatableInput {
public:
    RepeatableInput();
    ~RepeatableInput();

    /// The next run's input; empty if it should inherit ours. Throws Error if the last run's could not be recorded.
    [[nodiscard]] Descriptor rewind();
    /// Ends the last run's input, with the same check.
    void finish();

private:
    class Recording;
    off_t start_;
    std::unique_ptr<Recording> recording_;
};

}  // namespace countersign
