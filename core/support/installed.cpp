#include "installed.hpp"

#include <filesystem>

namespace countersign {
namespace {

// Resolved while the library loads: the loader may know it by a relative path, and the program may change directory.
const std::string tree_root = []() noexcept {
    Dl_info library{};
    ::dladdr(&tree_root, &library);
    std::error_code error;
    return std::filesystem::canonical(library.dli_fname, error).parent_path().parent_path().string();
}();

}  // namespace

std::string install_root() { return tree_root; }

std::string helper_path(const std::string& name) { return tree_root + "/libexec/countersign/" + name; }

}  // namespace countersign
