#pragma once

#include "files.hpp"

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

// For backends whose tool may exit, crash or hang, and so is driven in a process of its own.

namespace countersign {

/// How long a helper may take to answer.
inline constexpr std::chrono::seconds helper_timeout{20};

/// A helper's answer: some words, or why there are none.
struct Reply {
    std::vector<std::string> words;
    std::optional<Obstacle> obstacle;

    /// The words; throws Error if there is an obstacle.
    [[nodiscard]] const std::vector<std::string>& checked() const {
        if (obstacle) throw Error{*obstacle};
        return words;
    }
};

/// Lines of text over a socket.
class COUNTERSIGN_API LineChannel {
public:
    LineChannel() = default;
    explicit LineChannel(Descriptor socket) : socket_{std::move(socket)} {}

    /// A peer that has gone raises no SIGPIPE; the next `receive` notices.
    void send(const std::string& line) const;
    void send(const Reply& reply) const;
    /// Nothing if the peer has gone, or has sent no whole line in time. A negative timeout waits for ever.
    [[nodiscard]] std::optional<std::string> receive(std::chrono::milliseconds timeout = helper_timeout);
    [[nodiscard]] std::optional<Reply> receive_reply();
    /// Ends our side, and gives the peer a moment to clean up and end its own.
    void hang_up();
    [[nodiscard]] bool ended() const { return ended_; }
    [[nodiscard]] int descriptor() const { return socket_.get(); }

private:
    Descriptor socket_;
    std::string pending_;
    bool ended_ = false;
};

/// A program whose stdin and stdout are a channel to us. It has its own session, so that a terminal's Ctrl-C does not
/// reach it, and it must end when the channel does. It is spawned, not forked: the caller may have other threads.
class COUNTERSIGN_API HelperProcess {
public:
    /// `tool` is what messages call it. Throws Error if `arguments[0]`, a path, cannot be started.
    HelperProcess(std::string tool, const std::vector<std::string>& arguments,
                  const std::map<std::string, std::string>& environment = {});
    ~HelperProcess();

    [[nodiscard]] LineChannel& channel() { return channel_; }
    /// The next reply, or `why_silent`.
    [[nodiscard]] Reply reply();
    /// Ends the helper, and says whether it had crashed, exited or hung.
    [[nodiscard]] Obstacle why_silent();
    /// What it has written to stderr.
    [[nodiscard]] std::string diagnostics() const;
    /// Kills it without a chance to clean up; returns its status as `waitpid` gives it.
    int kill();

private:
    std::string tool_;
    LineChannel channel_;
    Descriptor log_;
    pid_t pid_ = 0;
};

/// Puts questions to one of our helpers, each in a throwaway process and only once. Safe to use from several threads.
class COUNTERSIGN_API Trials {
public:
    Trials(std::string tool, std::string helper) : tool_{std::move(tool)}, helper_{std::move(helper)} {}
    [[nodiscard]] Reply ask(const std::vector<std::string>& arguments);

private:
    std::string tool_;
    std::string helper_;
    std::mutex mutex_;
    std::map<std::vector<std::string>, Reply> replies_;
};

/// For a helper: SIGALRM ends it after `helper_timeout`, unless it calls `alarm(0)`. Time spent suspended does not
/// count.
COUNTERSIGN_API void die_if_hung();

/// The whole of a helper's `main`: sends what `work` returns or throws, and exits. Whatever the tool prints goes to
/// stderr. SIGALRM ends a helper that hangs, unless `work` cancels it.
[[noreturn]] COUNTERSIGN_API void serve_as_helper(const std::function<std::vector<std::string>(LineChannel&)>& work);

}  // namespace countersign
