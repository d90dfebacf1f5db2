#pragma once

#include <countersign/crosscheck.hpp>

namespace countersign {

/// One backend's part in a crosscheck.
class CheckedBackend {
public:
    /// `request.backend` names it. Throws Error if it cannot run here.
    CheckedBackend(StatRequest request, bool native, const Context& context);

    [[nodiscard]] std::string name() const { return std::string{backend().name()}; }
    [[nodiscard]] const CounterBackend& backend() const { return totals_->backend(); }
    [[nodiscard]] const Schedule& schedule() const { return totals_->schedule(); }
    [[nodiscard]] bool counts_anything() const;
    /// One sample of every total. If it can count nothing, the program is not run and all are `unavailable`.
    [[nodiscard]] Run once() const;

private:
    void choose_own_event(StatRequest& request, const Context& context);

    std::optional<Measurement> totals_;
    std::optional<Measurement> regions_;
    /// In a native crosscheck, the tool's own event.
    std::optional<Reading> own_event_;
    const Interrupt* interrupt_;
};

}  // namespace countersign
