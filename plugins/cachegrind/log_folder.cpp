#include "log_folder.hpp"

#include <countersign/error.hpp>
#include "support/processes.hpp"

#include <sys/stat.h>

#include <filesystem>
#include <thread>

namespace countersign::cachegrind {
namespace {

bool stays_in_some_command_line(const std::string& text) {
    const auto mentions_it = [&](const std::string& word) { return word.find(text) != std::string::npos; };
    for (int tries = 0; tries < 10; ++tries) {
        if (!any_process_has("cmdline", mentions_it)) return false;
        std::this_thread::sleep_for(std::chrono::milliseconds{25});
    }
    return true;
}

}  // namespace

LogFolder::LogFolder(std::string path) : path_{std::move(path)} {
    if (::mkdir(path_.c_str(), S_IRWXU) != 0)
        throw os_error("cannot create " + path_, errno, "set TMPDIR to a folder with room");
}

LogFolder::~LogFolder() {
    std::error_code ignored;
    if (!is_still_needed()) std::filesystem::remove_all(path_, ignored);
}

bool LogFolder::is_still_needed() {
    if (!still_needed_) still_needed_ = stays_in_some_command_line(std::filesystem::path{path_}.filename());
    return *still_needed_;
}

}  // namespace countersign::cachegrind
