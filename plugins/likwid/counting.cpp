#include "counting.hpp"

#include "running_counters.hpp"
#include "support/helper_process.hpp"
#include "support/installed.hpp"
#include "support/lists.hpp"

#include <sched.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

namespace countersign::likwid {
namespace {

class LikwidCounting final : public Counting {
public:
    LikwidCounting(Setup setup, Scope scope) : setup_{std::move(setup)}, scope_{scope}, totals_(setup_.events.size()) {}
    ~LikwidCounting() override { collect(); }

    void prepare(Launch& launch) override {
        if (totals_.empty()) return;
        if (launch.cpus.empty() && scope_ == Scope::cpu) launch.cpus = {::sched_getcpu()};
        for (const int cpu : launch.cpus) add_once(setup_.cpus, cpu);
        std::ranges::sort(setup_.cpus);
        setup_.save(launch.scratch);
        listener_ = listen_at(launch.scratch, report_socket);
        launch.environment[folder_variable] = launch.scratch;
        const std::string helper = helper_path("likwid-helper");
        launch.arguments.insert(launch.arguments.begin(), {helper, "launch", launch.scratch, launch.executable});
        launch.executable = helper;
    }

    void start(const Target& /*target*/) override { started_ = std::chrono::steady_clock::now(); }

    Outcome finish(int exit_status) override {
        if (totals_.empty()) return {};
        const Report report = collect();
        if (!report.refusal.empty()) throw Error{report.refusal};
        if (!report.totals && report.preamble_ns == 0 && exit_status == 128 + SIGALRM)
            throw Error{"LIKWID hung before the program started", "use -b perf_event"};
        const Reply reply = report.totals.value_or(Reply{
            .obstacle = Obstacle{"LIKWID ended before it had counted (status " + std::to_string(exit_status) + ")",
                                 "run it again, or use -b perf_event"}});
        Outcome outcome{.preamble_ns = report.preamble_ns};
        for (std::size_t i = 0; i < totals_.size(); ++i) {
            const auto number = [&](std::size_t field) { return std::stoull(reply.words.at(2 + 4 * i + field)); };
            if (reply.obstacle || number(3) != 0)
                outcome.missing[i] = reply.obstacle.value_or(gap_in_count());
            else
                totals_[i] = {number(0), number(1), number(2)};
        }
        if (reply.obstacle) return outcome;
        outcome.settings["likwid_cpus"] = reply.words[1];
        if (scope_ == Scope::cpu)
            outcome.caveats.emplace_back(
                "likwid counts CPUs, not tasks: the program was pinned, and whatever else ran on its CPUs is included");
        if (reply.words[0] == "lent")
            outcome.caveats.emplace_back(
                "likwid's set-up inside a marked program takes a second, which is in the totals of `stat` and in no "
                "region");
        return outcome;
    }

    std::vector<Tally> read() override { return totals_; }

private:
    struct Report {
        /// Why the program was not started.
        std::string refusal;
        std::optional<Reply> totals;
        std::uint64_t preamble_ns = 0;
    };

    /// Ends the keeper, if there is one yet.
    Report collect() {
        LineChannel keeper{accept_from(std::exchange(listener_, {}))};
        ::shutdown(keeper.descriptor(), SHUT_WR);
        const std::string first_line = keeper.receive().value_or("");
        const auto pid = static_cast<pid_t>(std::strtol(first_line.c_str(), nullptr, 10));
        if (pid <= 0) return {.refusal = first_line};
        const std::string second_line = keeper.receive().value_or("");
        const std::chrono::nanoseconds began{std::strtoll(second_line.c_str(), nullptr, 10)};
        Report report{.refusal = began.count() == 0 ? second_line : "", .totals = keeper.receive_reply()};
        if (began > started_.time_since_epoch()) report.preamble_ns = (began - started_.time_since_epoch()).count();
        if (!report.totals && !keeper.ended()) ::kill(pid, SIGKILL);
        TEMP_FAILURE_RETRY(::waitpid(pid, nullptr, 0));
        return report;
    }

    Setup setup_;
    Scope scope_;
    std::vector<Tally> totals_;
    Descriptor listener_;
    std::chrono::steady_clock::time_point started_;
};

}  // namespace

std::unique_ptr<Counting> make_counting(Setup setup, Scope scope) {
    return std::make_unique<LikwidCounting>(std::move(setup), scope);
}

}  // namespace countersign::likwid
