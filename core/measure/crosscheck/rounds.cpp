#include "rounds.hpp"

#include "measure/stat/pass.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

namespace countersign {
namespace {

bool is_kill_from_outside(int status) {
    return std::ranges::count(std::array{SIGHUP, SIGINT, SIGKILL, SIGTERM}, status - 128) != 0;
}

class Rounds {
public:
    Rounds(const CrosscheckRequest& request, Participants& participants, const LeftoverProcesses& leftovers)
        : request_{request}, participants_{participants}, leftovers_{leftovers} {}

    Run run_all() {
        while (ending_.empty() && progress_.round < request_.repeats) run_round();
        while (ending_.empty() && progress_.round < deciding_rounds &&
               judge(combine_repeats(runs_), request_.tolerance).wants_more_repeats)
            run_round();
        Run run = combine_repeats(std::move(runs_));
        run.settings[setting_key::rounds] =
            std::to_string(ending_.empty() ? progress_.round : std::max(1U, progress_.round - 1));
        if (!ending_.empty()) run.add_caveat(ending_);
        run.exit_status = exit_status_;
        refuse_empty_interruption(request_, run);
        return run;
    }

private:
    void run_round() {
        ++progress_.round;
        progress_.backends.clear();
        for (const CheckedBackend& checked : participants_.backends)
            if (checked.counts_anything()) progress_.backends.push_back(checked.name());
        for (progress_.turn = 0; ending_.empty() && progress_.turn < progress_.backends.size(); ++progress_.turn) {
            if (request_.on_progress) request_.on_progress(progress_);
            const auto checked =
                std::ranges::find(participants_.backends, progress_.backends[progress_.turn], &CheckedBackend::name);
            if (const std::optional<std::string> failure = take_turn(*checked)) {
                participants_.left_out.push_back("backend '" + checked->name() + "' is left out: " + *failure);
                participants_.backends.erase(checked);
            }
        }
    }

    /// Returns why the backend takes no further part, if it does not.
    std::optional<std::string> take_turn(const CheckedBackend& checked) {
        const bool is_on_trial = request_.backends.empty() && progress_.round == 1 && !runs_.empty();
        Run run;
        try {
            run = checked.once();
        } catch (const LaunchError&) {
            throw;
        } catch (const Error& error) {
            if (!is_on_trial) throw;
            return error.what();
        }
        // The search reads all of /proc, so it is kept to the first round and to those that decide a difference.
        if ((progress_.round == 1 || progress_.round > request_.repeats) && leftovers_.exist()) {
            run.settings[setting_key::left_running] = "yes";
            run.add_caveat("the program leaves processes running, and each run may have added more");
        }
        const bool interrupted = is_interrupted(request_);
        const int status = run.exit_status;
        if (runs_.empty()) exit_status_ = status;
        const bool is_alike = status == exit_status_ && !interrupted;
        if (is_alike || runs_.empty()) runs_.push_back(std::move(run));
        if (is_alike) return std::nullopt;

        const std::string change = fmt::format("the program's status changed from {} to {}", exit_status_, status);
        // A model may lack an instruction or a system call that the program needs.
        const bool was_killed = interrupted || is_kill_from_outside(status) || is_kill_from_outside(exit_status_);
        if (is_on_trial && !was_killed && checked.backend().traits().simulates && !blame_) {
            blame_ = {status, participants_.left_out.size()};
            return change + " under it";
        }
        const bool is_unrepeatable = blame_ && blame_->status == status;
        if (is_unrepeatable)
            participants_.left_out[blame_->left_out_index] =
                "the command does not do the same twice; let it clean up first";
        ending_ = fmt::format("{} in round {}, through {}, so the rounds ended there",
                              interrupted ? "interrupted" : change, progress_.round, checked.name());
        if (status != 0) exit_status_ = status;
        return std::nullopt;
    }

    const CrosscheckRequest& request_;
    Participants& participants_;
    const LeftoverProcesses& leftovers_;
    CrosscheckProgress progress_;
    std::vector<Run> runs_;
    int exit_status_ = 0;
    /// Why the rounds were cut short.
    std::string ending_;
    /// A change of status that was put down to a backend.
    struct Blame {
        int status;
        std::size_t left_out_index;
    };
    std::optional<Blame> blame_;
};

}  // namespace

Run run_rounds(const CrosscheckRequest& request, Participants& participants, const LeftoverProcesses& leftovers) {
    return Rounds{request, participants, leftovers}.run_all();
}

}  // namespace countersign
