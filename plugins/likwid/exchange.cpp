#include "exchange.hpp"

#include "support/text.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

namespace countersign::likwid {
namespace {

constexpr const char* setup_file = "/likwid-setup";

Descriptor socket_at(const std::string& folder, const std::string& name, int flags, decltype(&::connect) join) {
    // A socket's path holds 108 bytes, and TMPDIR may be longer.
    const Descriptor directory{::open(folder.c_str(), O_PATH | O_CLOEXEC)};
    sockaddr_un address{.sun_family = AF_UNIX};
    ("/proc/thread-self/fd/" + std::to_string(directory.get()) + '/' + name)
        .copy(address.sun_path, sizeof address.sun_path - 1);
    Descriptor socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0)};
    if (join(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
        throw os_error("cannot use the socket " + folder + '/' + name, errno, "set TMPDIR to a local folder");
    return socket;
}

}  // namespace

void Setup::save(const std::string& folder) const {
    std::string text;
    for (const int cpu : cpus) text += std::to_string(cpu) + '\t';
    text += '\n' + joined(keys, "\t") + '\n' + joined(events, "\t") + '\n';
    const std::string path = folder + setup_file;
    write_all(Descriptor{::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)}.get(), text, path);
}

Setup Setup::load(const std::string& folder) {
    std::vector<std::string> lines = split(read_file(folder + setup_file), '\n');
    lines.resize(3);
    Setup setup{.keys = split(lines[1], '\t'), .events = split(lines[2], '\t')};
    for (const std::string& cpu : split(lines[0], '\t')) setup.cpus.push_back(std::stoi(cpu));
    return setup;
}

Descriptor listen_at(const std::string& folder, const std::string& name) {
    Descriptor socket = socket_at(folder, name, SOCK_NONBLOCK, ::bind);
    ::listen(socket.get(), SOMAXCONN);
    return socket;
}

Descriptor connect_to(const std::string& folder, const std::string& name) {
    return socket_at(folder, name, 0, ::connect);
}

Descriptor accept_from(const Descriptor& listener) {
    return Descriptor{::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)};
}

}  // namespace countersign::likwid
