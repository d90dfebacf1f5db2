#pragma once

#include <countersign/backend.hpp>
#include "exchange.hpp"

#include <filesystem>
#include <memory>

namespace countersign::sim {

/// The profiles of a run's processes, wherever each has left its own.
class SharedProfiles {
public:
    /// Makes the ProfileStore and names it in `exchange`. Where the system allows none, profiles are only in files.
    explicit SharedProfiles(Exchange& exchange);

    /// Joins them. Each row gets one count per mask in `counters`. Throws Error if one is missing.
    [[nodiscard]] Profile read(const Exchange& exchange, const std::string& folder,
                               const std::vector<CounterMask>& counters) const;

private:
    std::filesystem::file_time_type start_ = std::filesystem::file_time_type::clock::now();
    std::unique_ptr<ProfileStore, void (*)(ProfileStore*)> store_;
};

}  // namespace countersign::sim
