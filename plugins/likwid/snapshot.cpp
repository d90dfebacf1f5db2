#include "snapshot.hpp"

#include "cpu_owners.hpp"
#include "events.hpp"
#include "register_counters.hpp"
#include "support/affinity.hpp"
#include "task_counters.hpp"

#include <algorithm>

namespace countersign::likwid {
namespace {

/// The right to program the counters: our own claim, or a loan from the keeper of the run in `folder`.
class Permit {
public:
    Permit(const Setup& setup, const std::string& folder) {
        if (folder.empty()) {
            claims_ = claim_cpus(setup.cpus);
            return;
        }
        calibrate_clock();
        keeper_ = LineChannel{connect_to(folder, handover_socket)};
        await_keeper();
    }

    [[nodiscard]] bool is_loan() const { return keeper_.descriptor() >= 0; }

    void report(const std::string& step) {
        if (!is_loan()) return;
        keeper_.send(step);
        await_keeper();
    }

    void report_wrap(std::size_t event) const {
        if (is_loan()) keeper_.send(std::to_string(event));
    }

private:
    void await_keeper() {
        const Reply gone{.obstacle = Obstacle{"the run that started this process has ended"}};
        std::ignore = keeper_.receive_reply().value_or(gone).checked();
    }

    std::vector<Descriptor> claims_;
    LineChannel keeper_;
};

/// The counters that all threads share; none if LIKWID counts tasks, as each thread then opens its own.
std::unique_ptr<RunningCounters> open_shared_counters(const Setup& setup, Permit& permit) {
    open_perfmon(setup.cpus);
    std::unique_ptr<RunningCounters> counters;
    try {
        std::optional<EventSet> set;
        if (!uses_perf_event()) set.emplace(setup.events);
        permit.report("opened");
        if (set)
            counters = std::make_unique<RegisterCounters>(std::move(*set), setup.cpus,
                                                          [&permit](std::size_t event) { permit.report_wrap(event); });
        permit.report("restarted");
    } catch (const Error&) {
        if (!permit.is_loan()) close_perfmon();
        throw;
    }
    if (!counters) close_perfmon();
    return counters;
}

/// LIKWID in this process. It has one set of events, for all threads.
struct Session {
    Session(Setup wanted, const std::string& folder)
        : setup{std::move(wanted)},
          permit{setup, folder},
          shared{open_shared_counters(setup, permit)},
          owners{setup.cpus} {}
    ~Session() {
        if (shared && !permit.is_loan() && process == ::getpid()) close_perfmon();
    }

    Setup setup;
    Permit permit;
    std::unique_ptr<RunningCounters> shared;
    CpuOwners owners;
    pid_t process = ::getpid();
};

std::shared_ptr<Session> current_session(const std::string& folder, const std::function<Setup()>& own_setup) {
    // Never destroyed: threads may still mark regions while the program exits.
    struct State {
        std::mutex mutex;
        std::weak_ptr<Session> current;
        /// Counters that `stat` set up stay with the process, and so does a refusal.
        std::shared_ptr<Session> kept;
        std::optional<Error> refusal;
    };
    static State& state = *new State;
    const std::scoped_lock lock{state.mutex};
    if (state.refusal) throw Error{*state.refusal};
    std::shared_ptr<Session> session = state.current.lock();
    if (session) return session;
    try {
        state.current = session = std::make_shared<Session>(folder.empty() ? own_setup() : Setup::load(folder), folder);
    } catch (const Error& error) {
        if (!folder.empty()) state.refusal = error;
        throw;
    }
    if (!folder.empty()) state.kept = session;
    return session;
}

/// Keeps the calling thread on a CPU of its own while it lives.
class Pinning {
public:
    explicit Pinning(CpuOwners& owners) : owners_{owners}, index_{owners.take()} {}
    Pinning(const Pinning&) = delete;
    Pinning& operator=(const Pinning&) = delete;
    ~Pinning() {
        owners_.leave(index_, thread_);
        if (thread_ == ::gettid() && allowed_cpus() == std::vector{cpu()}) confine_to(earlier_cpus_);
    }

    [[nodiscard]] int index() const { return index_; }
    [[nodiscard]] int cpu() const { return owners_.cpu(index_); }
    [[nodiscard]] pid_t thread() const { return thread_; }

private:
    CpuOwners& owners_;
    std::vector<int> earlier_cpus_ = allowed_cpus();
    pid_t thread_ = ::gettid();
    int index_;
};

std::vector<std::size_t> places_in(const Setup& setup, const Plan& plan) {
    std::vector<std::size_t> places;
    for (const Counter& counter : plan.counters) {
        if (const auto why = why_not_in(setup, counter)) throw Error{*why};
        places.push_back(std::ranges::find(setup.keys, key_of(counter)) - setup.keys.begin());
    }
    return places;
}

class LikwidSnapshotter final : public Snapshotter {
public:
    LikwidSnapshotter(const Plan& plan, std::shared_ptr<Session> session)
        : session_{std::move(session)}, events_{places_in(session_->setup, plan)}, pinning_{session_->owners} {
        const int cpu = pinning_.cpu();
        if (!session_->shared) own_ = std::make_unique<TaskCounters>(session_->setup.events, std::span{&cpu, 1}, 0);
    }

    bool read(std::span<Tally> totals) noexcept override {
        RunningCounters& counters = own_ ? *own_ : *session_->shared;
        const int cpu_index = own_ ? 0 : pinning_.index();
        OwnedCpu& owned = session_->owners[pinning_.index()];
        const std::scoped_lock lock{owned};
        const bool readable = counters.sample(cpu_index);
        std::uint64_t gaps = 0;
        for (std::size_t i = 0; i < events_.size(); ++i) {
            const Total& total = counters.totals(cpu_index)[events_[i]];
            totals[i] = total.tally;
            gaps += total.gaps;
        }
        const bool alone = std::exchange(owned.last_reader, pinning_.thread()) == pinning_.thread();
        const bool unbroken = std::exchange(gaps_, gaps) == gaps;
        const bool first = std::exchange(first_read_, false);
        loss_ = !readable                            ? Loss::unreadable
                : ::sched_getcpu() != pinning_.cpu() ? Loss::moved
                : !alone && !first                   ? Loss::shared
                : !unbroken && !first                ? Loss::gap
                                                     : Loss::none;
        return loss_ == Loss::none;
    }

    [[nodiscard]] std::string why_lost() const override { return loss().reason; }
    [[nodiscard]] std::string remedy_for_loss() const override { return loss().remedy; }

private:
    enum class Loss : std::uint8_t { none, unreadable, moved, shared, gap };

    [[nodiscard]] Obstacle loss() const {
        if (loss_ == Loss::unreadable) return {};
        if (loss_ == Loss::gap) return gap_in_count();
        return {
            std::string{"LIKWID counts by CPU, and "} +
                (loss_ == Loss::moved ? "this thread moved to another" : "another thread used this one's meanwhile"),
            "use at most one pinned thread per CPU, or -b perf_event"};
    }

    std::shared_ptr<Session> session_;
    std::vector<std::size_t> events_;
    Pinning pinning_;
    std::unique_ptr<RunningCounters> own_;
    std::uint64_t gaps_ = 0;
    bool first_read_ = true;
    Loss loss_ = Loss::none;
};

}  // namespace

std::optional<Obstacle> why_not_in(const Setup& setup, const Counter& counter) {
    if (std::ranges::count(setup.keys, key_of(counter)) != 0) return std::nullopt;
    return Obstacle{"LIKWID has one set of events running, and " + counter.name + " is not in it",
                    "count the same events throughout (under `countersign stat`, name it with -e)"};
}

std::unique_ptr<Snapshotter> make_snapshotter(const Plan& plan, const std::string& folder,
                                              const std::function<Setup()>& own_setup) {
    return std::make_unique<LikwidSnapshotter>(plan, current_session(folder, own_setup));
}

}  // namespace countersign::likwid
