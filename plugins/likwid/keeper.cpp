#include "keeper.hpp"

#include "exchange.hpp"
#include "register_counters.hpp"
#include "support/pmus.hpp"
#include "wraps.hpp"

#include <poll.h>

#include <algorithm>

namespace countersign::likwid {
namespace {

/// Far less than a register takes to wrap, and rare enough to cost the program nothing.
constexpr int sample_period_ms = 5000;

/// The kernel takes a task's counters off when it executes a set-ID or unreadable program. The core's own check starts
/// at the `exec` before, the launcher's.
Descriptor open_page_faults_after_exec(pid_t program) {
    perf_event_attr faults = user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
    faults.disabled = faults.enable_on_exec = 1;
    return open_event(faults, program, -1);
}

}  // namespace

Keeper::Keeper(std::vector<int> cpus, RunningCounters& counters, pid_t program)
    : cpus_{std::move(cpus)},
      counters_{counters},
      visited_{program},
      page_faults_{uses_perf_event() ? open_page_faults_after_exec(program) : Descriptor{}},
      kept_(cpus_.size(), std::vector<Total>(counters.totals(0).size())),
      wrapped_unseen_(counters.totals(0).size()) {}

void Keeper::sample(bool keep) {
    for (int cpu = 0; cpu < std::ssize(cpus_); ++cpu) {
        const std::span<const Total> totals = counters_.totals(cpu);
        const std::vector<Total> earlier{totals.begin(), totals.end()};
        readable_ = counters_.sample(cpu) && readable_;
        for (std::size_t event = 0; keep && event < totals.size(); ++event) {
            kept_[cpu][event].tally += totals[event].tally - earlier[event].tally;
            kept_[cpu][event].gaps += totals[event].gaps - earlier[event].gaps;
        }
    }
}

void Keeper::serve(const LineChannel& report, const Descriptor& handover) {
    while (true) {
        std::array waits{pollfd{report.descriptor(), POLLIN}, pollfd{handover.get(), POLLIN},
                         pollfd{borrower_.descriptor(), POLLIN}};
        // LIKWID stops a CPU's counters to read them, so the borrower must be the only reader.
        const bool samples = !uses_perf_event() && borrower_.descriptor() < 0;
        const int ready = ::poll(waits.data(), waits.size(), samples ? sample_period_ms : -1);
        hear_borrower();
        if (ready < 0 || waits[0].revents != 0) return;
        if (ready == 0) sample(true);
        if (waits[1].revents != 0) lend(LineChannel{accept_from(handover)});
    }
}

void Keeper::hear_borrower() {
    while (const std::optional<std::string> event = borrower_.receive(std::chrono::milliseconds{0}))
        if (lent_at_ && can_turn_fully(register_range(), std::chrono::steady_clock::now() - *lent_at_))
            wrapped_unseen_.at(std::stoul(*event)) = true;
    if (borrower_.ended()) borrower_ = {};
}

void Keeper::lend(LineChannel asker) {
    if (borrower_.descriptor() >= 0)
        return asker.send(Reply{.obstacle = Obstacle{"another process of this command has LIKWID's counters",
                                                     "run countersign once per process, or use -b perf_event"}});
    const auto wait_for_step = [&] {
        asker.send(Reply{});
        std::ignore = asker.receive();
    };
    // The borrower opens LIKWID, which visits every CPU, and then sets the registers to zero. Through perf_event it
    // gets counters of its own, so ours run on and any number of processes can ask.
    visited_.sample(true);
    wait_for_step();
    visited_.sample(false);
    sample(true);
    wait_for_step();
    sample(uses_perf_event());
    asker.send(Reply{});
    lent_at_ = std::chrono::steady_clock::now();
    if (!uses_perf_event()) borrower_ = std::move(asker);
}

Reply Keeper::conclude() {
    sample(true);
    visited_.sample(true);
    if (!readable_) return {.obstacle = unreadable_counters()};
    if (const std::optional<Tally> faults = tally_of(page_faults_); faults && faults->count == 0)
        return {.obstacle = Obstacle{"the kernel counted none of the program, as for a set-ID or unreadable one",
                                     "measure a plain copy of it"}};
    const std::vector<int> visited = visited_.list(cpus_);
    std::string cpus;
    for (const int cpu : visited) {
        if (std::ranges::count(cpus_, cpu) == 0)
            return {.obstacle =
                        Obstacle{"the program moved to CPU " + std::to_string(cpu) + ", where LIKWID was not counting",
                                 "let countersign itself run on every CPU that the program uses"}};
        cpus += (cpus.empty() ? "" : ",") + std::to_string(cpu);
    }
    Reply reply{.words = {lent_at_ ? "lent" : "kept", cpus.empty() ? "none" : cpus}};
    for (std::size_t event = 0; event < wrapped_unseen_.size(); ++event) {
        Total sum{.gaps = wrapped_unseen_[event] ? 1U : 0U};
        for (std::size_t cpu = 0; cpu < cpus_.size(); ++cpu) {
            // Elsewhere, the registers hold the work of others.
            if (!uses_perf_event() && std::ranges::count(visited, cpus_[cpu]) == 0) continue;
            sum.tally += kept_[cpu][event].tally;
            sum.gaps += kept_[cpu][event].gaps;
        }
        for (const std::uint64_t number :
             {sum.tally.count, sum.tally.enabled_ns, sum.tally.running_ns, std::uint64_t{sum.gaps}})
            reply.words.push_back(std::to_string(number));
    }
    return reply;
}

}  // namespace countersign::likwid
