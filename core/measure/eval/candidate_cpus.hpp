#pragma once

#include <countersign/catalog.hpp>

// Saved counts usually come from another machine, and do not say from which. Their names narrow it down.
namespace countersign {

/// The CPU files that saved counts may come from.
struct CandidateCpus {
    /// Never empty. The first has the core types nearest to the file's.
    std::vector<std::string> names;
    /// How a sole candidate was chosen; empty if the user named it.
    std::string caveat;
};

/// The CPUs that have most of the events and core types that `totals` name; only this machine's if it is one of them.
[[nodiscard]] CandidateCpus candidate_cpus(std::span<const SavedCount> totals, const Catalog& catalog);

/// Like `Catalog::evaluate`. A reading or a metric on which the candidates differ is `unavailable`.
[[nodiscard]] Run evaluate_on(const CandidateCpus& cpus, const Selection& selection, std::span<const SavedCount> counts,
                              const std::string& backend, const Catalog& catalog);

}  // namespace countersign
