#include "choice.hpp"
#include "support/machine.hpp"

#include <fmt/core.h>

namespace countersign {
namespace {

void divide_last_level(Run& run, std::int64_t ranks, int last_levels) {
    const auto sharers = static_cast<std::uint64_t>((ranks + last_levels - 1) / last_levels);
    if (sharers < 2) return;
    CacheGeometry& llc = *run.machine.caches.llc;
    const std::string whole = format_size(llc.size_bytes);
    llc.size_bytes = std::max<std::uint64_t>(1, llc.sets() / sharers) * llc.ways * llc.line_bytes;
    run.add_caveat(fmt::format("{} ranks share the {} last level, so each is simulated with {} of its own", sharers,
                               whole, format_size(llc.size_bytes)));
}

}  // namespace

void choose_model_caches(Run& run, const StatRequest& request, const Schedule& schedule) {
    Caches& caches = run.machine.caches = request.caches;
    if (!request.cpu.empty() || schedule.caches_measured) caches = completed(caches, schedule.caches);
    const bool llc_is_claimed = !caches.llc;
    if (!caches.l1i || !caches.l1d || !caches.l2 || !caches.llc) caches = completed(caches, host_caches());
    if (const Caches filled = completed(caches, schedule.caches); filled != caches) {
        caches = filled;
        run.add_caveat("the system does not describe all its caches, so the rest are those of CPU file " +
                       schedule.cpu);
    }
    for_each_field<Caches>([&](const auto& level) {
        if (!(caches.*level.member))
            throw Error{
                fmt::format("neither the system nor CPU file {0} describes the {1} cache; add --cache "
                            "{1}=SIZE:WAYS",
                            schedule.cpu, level.key)};
        validate(level.key, *(caches.*level.member));
    });

    if (llc_is_claimed && under_hypervisor())
        run.add_caveat(
            "a virtual machine shares its last level, so less of it may be usable than was simulated; "
            "`countersign probe` measures how much");
    if (request.rank && request.rank->local_size && !request.caches_are_per_rank)
        divide_last_level(run, *request.rank->local_size, llc_is_claimed ? host_last_level_count() : 1);
}

}  // namespace countersign
