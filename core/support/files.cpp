#include "files.hpp"

#include <countersign/geometry.hpp>
#include "text.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <array>
#include <filesystem>

namespace countersign {

std::string read_file(const std::string& path, std::uint64_t limit_bytes) {
    const auto unreadable = [&] { return os_error("cannot read '" + path + "'", errno, "check the path"); };
    const auto too_long = [&] {
        return Error{"'" + path + "' is larger than the limit of " + format_size(limit_bytes) + " bytes",
                     "check that it is the right file"};
    };
    const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    struct stat status{};
    if (!file || ::fstat(file.get(), &status) != 0) throw unreadable();
    if (static_cast<std::uint64_t>(status.st_size) > limit_bytes) throw too_long();

    std::string content;
    content.reserve(static_cast<std::size_t>(status.st_size));
    std::array<char, 16384> block;
    while (const ssize_t got = TEMP_FAILURE_RETRY(::read(file.get(), block.data(), block.size()))) {
        if (got < 0) throw unreadable();
        content.append(block.data(), static_cast<std::size_t>(got));
        if (content.size() > limit_bytes) throw too_long();
    }
    return content;
}

std::optional<std::string> first_line_of(const std::string& path) {
    const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    std::array<char, 4096> block;
    const ssize_t got = file ? ::read(file.get(), block.data(), block.size()) : -1;
    if (got < 0) return std::nullopt;
    const std::string_view text{block.data(), static_cast<std::size_t>(got)};
    return std::string{text.substr(0, text.find('\n'))};
}

void write_all(int descriptor, std::string_view text, const std::string& what) {
    while (!text.empty()) {
        const ssize_t written = ::write(descriptor, text.data(), text.size());
        if (written >= 0) {
            text.remove_prefix(static_cast<std::size_t>(written));
        } else if (errno == EAGAIN) {
            // A measured program shares our streams, and may have made them non-blocking.
            pollfd writable{.fd = descriptor, .events = POLLOUT};
            ::poll(&writable, 1, -1);
        } else if (errno != EINTR) {
            throw os_error("cannot write " + what, errno, errno == ENOSPC ? "free some space or write elsewhere" : "");
        }
    }
}

ScratchFolder::ScratchFolder() {
    const std::string chosen = environment_variable("TMPDIR");
    const std::string parent = chosen.empty() ? "/tmp" : std::filesystem::absolute(chosen).string();
    path_ = parent + "/countersign-XXXXXX";
    if (::mkdtemp(path_.data()) == nullptr)
        throw os_error("cannot create a temporary folder in '" + parent + "'", errno,
                       "set TMPDIR to a folder that you can write to");
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace countersign
