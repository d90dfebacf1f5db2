#pragma once

#include <countersign/profile.hpp>
#include "exchange.hpp"
#include "support/perf_maps.hpp"

#include <sys/stat.h>

namespace countersign::sim {

/// Finds the very files that a run's processes mapped.
class ModuleFiles {
public:
    ModuleFiles(std::string folder, std::filesystem::file_time_type start)
        : folder_{std::move(folder)}, start_{start} {}

    [[nodiscard]] ProfiledModule find(const std::string& path, const FileIdentity& identity, U64 process) const {
        if (path == module_name::generated_code) return generated_code_of(process, start_);
        if (path.starts_with('[')) return {path};
        const std::string copy = folder_ + '/' + kept_file_prefix + std::to_string(identity.hash());
        if (FileIdentity copied = identity_of(copy); copied.inode != 0) {
            copied.inode = identity.inode;
            if (copied == identity) return {path, copy};
        }
        return {.path = path, .is_gone = identity.inode == 0 || identity_of(path) != identity};
    }

private:
    static FileIdentity identity_of(const std::string& path) {
        struct stat status{};
        ::stat(path.c_str(), &status);
        return {status.st_ino, static_cast<U64>(status.st_size), static_cast<U64>(status.st_mtim.tv_sec),
                static_cast<U64>(status.st_mtim.tv_nsec)};
    }

    std::string folder_;
    std::filesystem::file_time_type start_;
};

}  // namespace countersign::sim
