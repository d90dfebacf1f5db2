#include "helper_process.hpp"

#include "installed.hpp"
#include "processes.hpp"
#include "text.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

namespace countersign {
namespace {

/// A new descriptor takes the place of a standard stream that is closed, where the helper's own would overwrite it.
Descriptor above_standard_streams(int descriptor) {
    const Descriptor original{descriptor};
    Descriptor moved{descriptor < 0 ? -1 : ::fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
    if (!moved) throw os_error("cannot start a helper process", errno, "raise the limit on open files (`ulimit -n`)");
    return moved;
}

int spawn_in_own_session(pid_t& pid, const std::vector<std::string>& arguments,
                         const std::map<std::string, std::string>& changes, int channel, int log) {
    const std::vector<std::string> variables = environment_with(changes);

    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, channel, STDOUT_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
    ::posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    posix_spawnattr_t attributes;
    ::posix_spawnattr_init(&attributes);
    sigset_t signals;
    ::sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&attributes, &signals);
    ::sigfillset(&signals);
    ::posix_spawnattr_setsigdefault(&attributes, &signals);
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    const int error = ::posix_spawn(&pid, arguments[0].c_str(), &actions, &attributes, pointers_to(arguments).data(),
                                    pointers_to(variables).data());
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&actions);
    return error;
}

/// Takes the time that it waited off `left`. It waits in steps, so that a suspended job loses one step at most.
bool becomes_readable(int descriptor, std::chrono::milliseconds& left) {
    using std::chrono::milliseconds;
    while (true) {
        const milliseconds step = std::min(left, milliseconds{1000});
        const auto start = std::chrono::steady_clock::now();
        pollfd wanted{.fd = descriptor, .events = POLLIN};
        const int ready = ::poll(&wanted, 1, static_cast<int>(step.count()));
        if (ready < 0 && errno != EINTR) return false;
        if (left.count() > 0)
            left -= std::min(step, std::chrono::ceil<milliseconds>(std::chrono::steady_clock::now() - start));
        if (ready > 0 || (ready == 0 && left.count() == 0)) return ready > 0;
    }
}

void count_down(int signal) {
    static auto seconds_left = helper_timeout.count();
    if (--seconds_left == 0) ::signal(signal, SIG_DFL);
    ::alarm(1);
}

}  // namespace

void LineChannel::send(const std::string& line) const {
    const std::string text = line + '\n';
    TEMP_FAILURE_RETRY(::send(socket_.get(), text.data(), text.size(), MSG_NOSIGNAL));
}

void LineChannel::send(const Reply& reply) const {
    if (!reply.obstacle) return send("ok\t" + joined(reply.words, "\t"));
    send((reply.obstacle->simulation_helps ? "simulate\t" : "no\t") + printable(reply.obstacle->reason) + '\t' +
         printable(reply.obstacle->remedy));
}

std::optional<std::string> LineChannel::receive(std::chrono::milliseconds timeout) {
    while (pending_.find('\n') == std::string::npos) {
        if (ended_ || !socket_ || !becomes_readable(socket_.get(), timeout)) return std::nullopt;
        std::array<char, 1024> buffer{};
        const ssize_t bytes = TEMP_FAILURE_RETRY(::recv(socket_.get(), buffer.data(), buffer.size(), 0));
        ended_ = bytes <= 0;
        if (!ended_) pending_.append(buffer.data(), bytes);
    }
    std::string line = pending_.substr(0, pending_.find('\n'));
    pending_.erase(0, line.size() + 1);
    return line;
}

std::optional<Reply> LineChannel::receive_reply() {
    std::vector<std::string> words = split(receive().value_or(""), '\t');
    if (words.empty()) return std::nullopt;
    if (words.front() == "ok") return Reply{.words = {words.begin() + 1, words.end()}};
    words.resize(3);
    return Reply{.obstacle = Obstacle{words[1], words[2], words[0] == "simulate"}};
}

void LineChannel::hang_up() {
    ::shutdown(socket_.get(), SHUT_WR);
    constexpr std::chrono::seconds patience{5};
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (receive(patience) && std::chrono::steady_clock::now() < deadline) {
    }
}

HelperProcess::HelperProcess(std::string tool, const std::vector<std::string>& arguments,
                             const std::map<std::string, std::string>& environment)
    : tool_{std::move(tool)}, log_{above_standard_streams(::memfd_create("helper-log", MFD_CLOEXEC))} {
    std::array ends{-1, -1};
    ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    channel_ = LineChannel{Descriptor{ends[0]}};
    const Descriptor helpers_end = above_standard_streams(ends[1]);
    if (const int error = spawn_in_own_session(pid_, arguments, environment, helpers_end.get(), log_.get()))
        throw os_error("cannot start '" + arguments.front() + "'", error, "install it again");
}

HelperProcess::~HelperProcess() {
    if (pid_ != 0) channel_.hang_up();
    kill();
}

int HelperProcess::kill() {
    int status = 0;
    const pid_t pid = std::exchange(pid_, 0);
    // Its id is only ours to signal while nobody has reaped it.
    if (pid == 0 || ::waitpid(pid, &status, WNOHANG) != 0) return status;
    ::kill(-pid, SIGKILL);
    TEMP_FAILURE_RETRY(::waitpid(pid, &status, 0));
    return status;
}

Reply HelperProcess::reply() {
    std::optional<Reply> reply = channel_.receive_reply();
    return reply ? std::move(*reply) : Reply{.obstacle = why_silent()};
}

Obstacle HelperProcess::why_silent() {
    const int status = kill();
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT) return {tool_ + " was interrupted"};
    std::string reason = tool_ + " gave up";
    if (!channel_.ended() || (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM))
        reason = tool_ + " did not answer within " + std::to_string(helper_timeout.count()) + " s";
    else if (WIFSIGNALED(status))
        reason = tool_ + " died of signal " + std::to_string(WTERMSIG(status));
    if (const std::vector<std::string> lines = split(diagnostics(), '\n'); !lines.empty())
        reason += ", saying \"" + printable(lines.back().substr(0, 200)) + '"';
    return {reason, "use another backend; `countersign doctor` shows which work here"};
}

std::string HelperProcess::diagnostics() const { return read_file("/proc/self/fd/" + std::to_string(log_.get())); }

Reply Trials::ask(const std::vector<std::string>& arguments) {
    const std::scoped_lock lock{mutex_};
    if (const auto known = replies_.find(arguments); known != replies_.end()) return known->second;
    std::vector<std::string> command{helper_path(helper_)};
    command.insert(command.end(), arguments.begin(), arguments.end());
    try {
        return replies_[arguments] = HelperProcess{tool_, command}.reply();
    } catch (const Error& error) {
        return {.obstacle = error.obstacle()};
    }
}

void die_if_hung() {
    ::signal(SIGALRM, count_down);
    ::alarm(1);
}

void serve_as_helper(const std::function<std::vector<std::string>(LineChannel&)>& work) {
    LineChannel channel{Descriptor{::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)}};
    ::dup2(STDERR_FILENO, STDIN_FILENO);
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
    die_if_hung();
    try {
        channel.send(Reply{.words = work(channel)});
    } catch (const Error& refusal) {
        channel.send(Reply{.obstacle = refusal.obstacle()});
    } catch (const std::exception& error) {
        channel.send(Reply{.obstacle = Obstacle{error.what()}});
    }
    // The tools' own exit handlers are not to be trusted after a failure.
    ::_exit(0);
}

}  // namespace countersign
