#include "session_setup.hpp"

#include "support/files.hpp"
#include "wire.hpp"

#include <fcntl.h>

namespace countersign {

void save_setup(const SessionSetup& setup, const std::string& folder) {
    std::string bytes;
    wire::put(bytes, region_format);
    wire::put(bytes, setup);
    const std::string path = folder + setup_file_name;
    const Descriptor file{::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)};
    if (!file) throw os_error("cannot create '" + path + "'", errno, "set TMPDIR to a folder with free space");
    write_all(file.get(), bytes, "'" + path + "'");
}

SessionSetup load_setup(const std::string& folder) {
    const std::string content = read_file(folder + setup_file_name);
    std::string_view bytes = content;
    if (wire::take<std::uint64_t>(bytes) != region_format)
        throw Error{"the program's libcountersign is of another version than `countersign stat`",
                    "link it with the library installed beside that command"};
    return wire::take<SessionSetup>(bytes);
}

}  // namespace countersign
