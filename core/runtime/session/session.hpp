#pragma once

#include "runtime/counter_source.hpp"
#include "runtime/regions/region_file.hpp"
#include "session_setup.hpp"

#include <memory>

namespace countersign {

/// This process's part in a run of `countersign stat`. It is never destroyed: exit handlers may still mark regions.
class Session {
public:
    /// Joins the run that the environment names, if any. That is done as the library loads, because the program may
    /// later clear its environment or give up its privileges.
    static void join() noexcept;
    /// Null outside `countersign stat`.
    [[nodiscard]] static Session* current() { return current_; }

    [[nodiscard]] const SessionSetup& setup() const { return setup_; }
    [[nodiscard]] const std::shared_ptr<const BackendPlan>& backend_plan() const { return backend_plan_; }
    /// Throws Error if the file cannot be created.
    RegionFile& file();
    /// In a forked child: makes `file` start one of its own.
    void leave_file_to_parent() noexcept;

private:
    explicit Session(std::string folder);

    static inline Session* current_ = nullptr;
    std::string folder_;
    SessionSetup setup_;
    std::shared_ptr<const BackendPlan> backend_plan_;
    std::unique_ptr<RegionFile> file_;
    /// Why there is none.
    std::string file_failure_;
};

/// Held while a thread sets up its measuring, and across `fork`, so that a child inherits none of our locks held.
[[nodiscard]] std::recursive_mutex& setup_mutex();

}  // namespace countersign
