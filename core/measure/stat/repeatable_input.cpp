#include "repeatable_input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include <array>
#include <thread>

namespace countersign {

class RepeatableInput::Recording {
public:
    Recording() : stop_{::eventfd(0, EFD_CLOEXEC)} {
        const ScratchFolder folder;
        file_ = Descriptor{::open((folder.path() + "/input").c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600)};
        if (!file_ || !stop_) throw os_error("cannot record the standard input", errno);
    }
    ~Recording() { stop(); }

    Descriptor play() {
        std::array<int, 2> ends{};
        if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw os_error("cannot repeat the standard input", errno);
        // With a reader of our own, a program that stops reading cannot cause a SIGPIPE here.
        reader_ = Descriptor{ends[0]};
        feeder_ = std::thread{[this, writer = Descriptor{ends[1]}]() mutable { feed(std::move(writer)); }};
        return Descriptor{::fcntl(ends[0], F_DUPFD_CLOEXEC, 0)};
    }

    void stop() noexcept {
        if (!feeder_.joinable()) return;
        eventfd_t ignored = 0;
        ::eventfd_write(stop_.get(), 1);
        feeder_.join();
        ::eventfd_read(stop_.get(), &ignored);
    }

    std::optional<Error> failure;

private:
    [[nodiscard]] bool becomes_ready(int descriptor, short events) const {
        std::array<pollfd, 2> waits{{{.fd = descriptor, .events = events}, {.fd = stop_.get(), .events = POLLIN}}};
        return TEMP_FAILURE_RETRY(::poll(waits.data(), waits.size(), -1)) > 0 && waits[1].revents == 0;
    }

    void feed(Descriptor writer) noexcept {
        // A pipe with any room takes this much without blocking.
        std::array<char, PIPE_BUF> block;
        try {
            for (off_t offset = 0; becomes_ready(writer.get(), POLLOUT);) {
                if (const ssize_t known = ::pread(file_.get(), block.data(), block.size(), offset); known > 0) {
                    write_all(writer.get(), {block.data(), static_cast<std::size_t>(known)}, "the program's input");
                    offset += known;
                    continue;
                }
                if (!becomes_ready(STDIN_FILENO, POLLIN)) return;
                const ssize_t fresh = TEMP_FAILURE_RETRY(::read(STDIN_FILENO, block.data(), block.size()));
                if (fresh <= 0) return;
                write_all(file_.get(), {block.data(), static_cast<std::size_t>(fresh)},
                          "a copy of the standard input under TMPDIR");
            }
        } catch (const Error& error) {
            failure = error;
        }
    }

    Descriptor stop_;
    Descriptor file_;
    Descriptor reader_;
    std::thread feeder_;
};

RepeatableInput::RepeatableInput() : start_{::lseek(STDIN_FILENO, 0, SEEK_CUR)} {
    struct stat input{};
    if (::fstat(STDIN_FILENO, &input) == 0 && (S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode)))
        recording_ = std::make_unique<Recording>();
}

RepeatableInput::~RepeatableInput() = default;

Descriptor RepeatableInput::rewind() {
    finish();
    if (start_ >= 0) ::lseek(STDIN_FILENO, start_, SEEK_SET);
    return recording_ ? recording_->play() : Descriptor{};
}

void RepeatableInput::finish() {
    if (!recording_) return;
    recording_->stop();
    if (recording_->failure) throw Error{*recording_->failure};
}

}  // namespace countersign
