#pragma once

#include <countersign/stat.hpp>

namespace countersign {

/// An error that begins with the name of the backend that is at fault.
class BackendError : public Error {
public:
    BackendError(const std::string& backend, const std::string& fault, const std::string& remedy = {})
        : Error{"backend '" + backend + "' " + fault, remedy} {}
};

struct BackendChoice {
    CounterBackend* backend = nullptr;
    Schedule schedule;
    /// Why `auto` chose it; empty for a backend that was named.
    std::string reason;
};

/// The backend that `request` names, or the one that `auto` takes. Throws Error if it cannot do what is asked.
BackendChoice choose_backend(const StatRequest& request, const Context& context);

/// Throws Error if an event that was asked for by name cannot be counted.
void refuse_uncountable(const Schedule& schedule, const CounterBackend& backend);

/// Sets the caches that a simulating backend models in `run.machine`, with the caveats that they bring.
void choose_model_caches(Run& run, const StatRequest& request, const Schedule& schedule);

}  // namespace countersign
