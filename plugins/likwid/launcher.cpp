#include "launcher.hpp"

#include "exchange.hpp"
#include "keeper.hpp"
#include "register_counters.hpp"
#include "support/affinity.hpp"
#include "support/helper_process.hpp"
#include "task_counters.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <set>

namespace countersign::likwid {
namespace {

std::set<int> open_descriptors() {
    std::set<int> descriptors;
    for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/fd"})
        descriptors.insert(std::stoi(entry.path().filename()));
    std::erase_if(descriptors, [](int descriptor) { return ::fcntl(descriptor, F_GETFD) < 0; });
    return descriptors;
}

/// What the program inherits, kept from LIKWID: its streams, its other descriptors and their limit, and its signals
/// until it is ready.
class Inheritance {
public:
    Inheritance() : descriptors_{open_descriptors()} {
        sigset_t signals;
        ::sigfillset(&signals);
        ::sigdelset(&signals, SIGALRM);
        ::sigprocmask(SIG_BLOCK, &signals, &mask_);
        ::sigaction(SIGALRM, nullptr, &alarm_action_);
        die_if_hung();
        // Each CPU takes several descriptors.
        ::getrlimit(RLIMIT_NOFILE, &descriptor_limit_);
        const rlimit highest{descriptor_limit_.rlim_max, descriptor_limit_.rlim_max};
        ::setrlimit(RLIMIT_NOFILE, &highest);
        for (int stream = 0; stream < std::ssize(streams_); ++stream)
            streams_[stream] = Descriptor{::fcntl(stream, F_DUPFD_CLOEXEC, streams_.size())};
        const int nothing = ::open("/dev/null", O_RDWR);
        for (int stream = 0; stream < std::ssize(streams_); ++stream) ::dup2(nothing, stream);
    }

    void restore() const {
        ::alarm(0);
        ::sigaction(SIGALRM, &alarm_action_, nullptr);
        for (const int descriptor : open_descriptors())
            if (!descriptors_.contains(descriptor)) ::fcntl(descriptor, F_SETFD, FD_CLOEXEC);
        for (int stream = 0; stream < std::ssize(streams_); ++stream) ::dup2(streams_[stream].get(), stream);
        ::setrlimit(RLIMIT_NOFILE, &descriptor_limit_);
        ::sigprocmask(SIG_SETMASK, &mask_, nullptr);
    }

    /// For the keeper, which must not hold the program's pipes open.
    void renounce() {
        streams_ = {};
        for (const int descriptor : descriptors_)
            if (descriptor > STDERR_FILENO) ::close(descriptor);
    }

private:
    std::set<int> descriptors_;
    std::array<Descriptor, 3> streams_;
    rlimit descriptor_limit_{};
    sigset_t mask_{};
    struct sigaction alarm_action_{};
};

/// The first round runs the same code as the second, so that the program is not charged for loading it.
constexpr int start_rounds = 2;

[[noreturn]] void keep_counters(const Setup& setup, std::unique_ptr<RunningCounters> counters, pid_t program,
                                LineChannel launcher, const LineChannel& report, const Descriptor& handover) {
    ::setsid();
    report.send(std::to_string(::getpid()));
    std::vector<int> elsewhere;
    std::ranges::set_difference(setup.cpus, allowed_cpus(), std::back_inserter(elsewhere));
    confine_to(elsewhere);
    try {
        // Opened before the keeper was made, a task's events would count the keeper too.
        if (!counters) counters = std::make_unique<TaskCounters>(setup.events, setup.cpus, program);
    } catch (const std::exception& error) {
        report.send(error.what());
        ::_exit(1);
    }
    Keeper keeper{setup.cpus, *counters, program};
    for (int round = 0; round < start_rounds; ++round) {
        std::ignore = launcher.receive();
        keeper.sample(false);
        launcher.send("go");
    }
    report.send(std::to_string(std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds{1}));
    keeper.serve(report, handover);
    const Reply totals = keeper.conclude();
    close_perfmon();
    report.send(totals);
    ::_exit(0);
}

/// Returns a channel to the keeper.
LineChannel start_counting(const char* folder, const LineChannel& report, Inheritance& inheritance) {
    const Setup setup = Setup::load(folder);
    const Descriptor handover = listen_at(folder, handover_socket);
    std::array ends{-1, -1};
    if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) throw os_error("cannot start LIKWID", errno);
    Descriptor ours{ends[0]};
    Descriptor keepers{ends[1]};
    const std::vector<Descriptor> claims = claim_cpus(setup.cpus);
    open_perfmon(setup.cpus);
    std::unique_ptr<RunningCounters> counters;
    if (!uses_perf_event()) counters = std::make_unique<RegisterCounters>(EventSet{setup.events}, setup.cpus);
    // LIKWID's access daemon leaves a zombie when it detaches.
    while (::waitpid(-1, nullptr, WNOHANG) > 0) {
    }

    // A sibling, so that the program finds no child that it did not make.
    const pid_t program = ::getpid();
    const long keeper = ::syscall(SYS_clone, CLONE_PARENT | SIGCHLD, nullptr, nullptr, nullptr, nullptr);
    if (keeper < 0) throw os_error("cannot start a process to hold LIKWID's counters", errno);
    if (keeper > 0) return LineChannel{std::move(ours)};
    ours = {};
    inheritance.renounce();
    keep_counters(setup, std::move(counters), program, LineChannel{std::move(keepers)}, report, handover);
}

}  // namespace

int launch(const char* folder, const char* executable, char** arguments) {
    Inheritance inheritance;
    LineChannel report;
    LineChannel keeper;
    try {
        report = LineChannel{connect_to(folder, report_socket)};
        keeper = start_counting(folder, report, inheritance);
    } catch (const std::exception& error) {
        close_perfmon();
        report.send(error.what());
        return 1;
    }
    // The program's own LIKWID, for regions, finds the counters in use: by us.
    ::setenv("LIKWID_FORCE", "1", 1);
    // Once the program has threads, changing its environment is not safe.
    if (uses_perf_event()) ::setenv(task_variable, "0", 1);
    inheritance.restore();
    for (int round = 1; round <= start_rounds; ++round) {
        keeper.send("ready");
        if (!keeper.receive()) return 1;
        ::execvp(round < start_rounds ? "/" : executable, arguments);
    }
    const int error = errno;
    std::perror(executable);
    return error == ENOENT ? 127 : 126;
}

}  // namespace countersign::likwid
