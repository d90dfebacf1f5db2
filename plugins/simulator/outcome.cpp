#include "outcome.hpp"

#include <countersign/settings.hpp>
#include "support/text.hpp"
#include "timing.hpp"
#include "tool/arch/arch.hpp"

#include <algorithm>

namespace countersign::sim {
namespace {

std::string counted(U64 count, const std::string& one, const std::string& many) {
    return std::to_string(count) + ' ' + (count == 1 ? one : many);
}

void add_caveats(const Exchange& seen, std::vector<std::string>& caveats) {
    if (seen.forks != 0)
        caveats.emplace_back("the program has several processes, and each was given a whole last-level cache");
    if (seen.clock_watchers != 0)
        caveats.emplace_back(
            "the program keeps reading the clock: if that decides how much it does, it did less under the simulator, "
            "which is slower; fix its iteration count");
    if (seen.unfinished != 0)
        caveats.push_back(counted(seen.unfinished, "process was", "processes were") +
                          " killed or still running at the end, and counted up to that point");
    if (seen.unsimulated != 0)
        caveats.push_back(counted(seen.unsimulated, "program", "programs") +
                          " ran outside the simulator, uncounted (setuid, 32-bit, or started as another user): " +
                          text_of(seen.unsimulated_program));
    if (seen.pooled_lookups != 0)
        caveats.push_back("the program has too many call paths to keep, so those of " +
                          std::to_string(100 * (seen.pooled_lookups - 1) / std::max<U64>(seen.row_lookups, 1) + 1) +
                          "% of its counts are sampled; sites, objects, regions and totals are exact");
    if (seen.has_lost_regions)
        caveats.emplace_back(
            "some of the regions that Callgrind's requests mark could not be saved; set TMPDIR to a "
            "folder with room, and do not let the program change its user");
    for (const Exchange::NamedAllocator& allocator : seen.allocators)
        if (allocator.size_argument != 0 && !allocator.was_called)
            caveats.push_back("the allocator '" + text_of(allocator.name) +
                              "' was never called; check its name, and that it has a symbol and is not inlined");
    std::vector<std::string> refused;
    for (std::size_t number = 0; number < seen.refused_calls.size(); ++number)
        if (seen.refused_calls[number])
            refused.push_back(std::to_string(number) + (number + 1 == seen.refused_calls.size() ? " or above" : ""));
    if (!refused.empty())
        caveats.push_back("the simulator answered ENOSYS to system calls that it does not know: number " +
                          joined(refused, ", "));
}

}  // namespace

Outcome outcome_of(const EndedRun& run, std::size_t counter_count) {
    const Exchange& seen = run.exchange;
    if (seen.failure[0] != '\0')
        throw Error{"the simulator stopped: " + text_of(seen.failure), text_of(seen.failure_remedy)};
    std::optional<Obstacle> spoiled;
    if (seen.programs_started == 0) {
        if (run.exit_status <= 128) throw Error{"the simulator could not start " + run.program, arch::load_remedy};
        spoiled = Obstacle{"the program was killed before its first instruction", ""};
    }

    Outcome outcome;
    outcome.settings[setting_key::instruction_set] = arch::instruction_set();
    if (seen.threads_started != 0) outcome.settings[setting_key::private_caches] = "per thread";
    if (seen.has_spun) outcome.settings[setting_key::omitted_by("simulator")] = "what threads do while they spin";
    if (seen.cpus_seen != 0)
        outcome.settings[setting_key::cpus] = std::to_string(seen.cpus_seen);
    else
        outcome.settings[setting_key::ignores_cpus] = "yes";
    if (seen.clock_watchers != 0) outcome.settings[setting_key::watches_clock] = "yes";
    if (seen.model.predict_time) outcome.settings[setting_key::timing_model] = timing_model_version;
    if (seen.model.model_dtlb)
        outcome.settings["dtlb"] =
            std::to_string(seen.model.dtlb.lines()) + " entries, " + std::to_string(seen.model.dtlb.ways) + " ways";
    if (seen.unknown_instructions != 0) {
        const Obstacle unknown{"the program used " + arch::describe_instruction(seen.unknown_instruction) +
                                   ", which the simulator cannot run, and got SIGILL",
                               std::string{"build it with "} + arch::widest_build + " rather than -march=native"};
        // A program may try an instruction, catch the signal and carry on without it.
        if (seen.fatal_instructions != 0 || run.exit_status != 0) spoiled = unknown;
        outcome.caveats.push_back(unknown.text());
    }
    if (spoiled)
        for (std::size_t i = 0; i < counter_count; ++i) outcome.missing[i] = *spoiled;
    add_caveats(seen, outcome.caveats);
    return outcome;
}

}  // namespace countersign::sim
