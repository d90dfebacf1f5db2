#include "mapped_files.hpp"

#include "support/installed.hpp"
#include "support/lists.hpp"
#include "support/perf_maps.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace countersign::perf {
namespace {

std::string path_through(const Descriptor& file) { return "/proc/self/fd/" + std::to_string(file.get()); }

/// 0 unless it is a plain file. Opening a device could block, or have effects.
std::uint64_t inode_of(const std::string& path) {
    struct stat status{};
    return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_ino : 0;
}

std::filesystem::file_time_type time_of(const std::string& path) {
    std::error_code missing;
    return std::filesystem::last_write_time(path, missing);
}

}  // namespace

std::uint32_t MappedFiles::file(const Identity& identity, std::uint32_t process, std::uint64_t time_ns) {
    const std::uint32_t index = index_of(identity, std::nullopt);
    const Time mapped = start_ + (std::chrono::nanoseconds{time_ns} - monotonic_start_);
    for (const std::string& root : {"/proc/" + std::to_string(process) + "/root", std::string{}})
        if (!modules_[index].is_found) try_file(modules_[index], root + identity.path, mapped);
    return index;
}

std::uint32_t MappedFiles::generated_by(std::uint32_t process) {
    return index_of({module_name::generated_code}, process);
}

std::uint32_t MappedFiles::named(const std::string& name) { return index_of({name}, std::nullopt); }

std::uint32_t MappedFiles::index_of(const Identity& identity, std::optional<std::uint32_t> generating_process) {
    const auto [known, is_new] =
        indexes_.try_emplace({identity, generating_process}, static_cast<std::uint32_t>(modules_.size()));
    if (is_new) modules_.push_back({identity, generating_process});
    return known->second;
}

void MappedFiles::try_file(Module& module, const std::string& path, Time mapped) {
    Descriptor file{inode_of(path) != 0 ? ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1};
    if (!file) return;
    static auto& read_table = load_on_demand<decltype(countersign_read_unwind_table)>("libcountersign_unwind_tables.so",
                                                                                      "countersign_read_unwind_table");
    module.inode = inode_of(path_through(file));
    module.modified = time_of(path_through(file));
    std::unique_ptr<UnwindTable> table;
    read_table(file.get(), table);
    // An inode may have been rewritten, or used again.
    module.is_found = module.identity.build_id.empty()
                          ? module.inode == module.identity.inode && module.modified <= mapped
                          : table && table->build_id() == module.identity.build_id;
    if (!module.is_found) return;
    if (table && file.get() < ::sysconf(_SC_OPEN_MAX) / 2) module.held = std::move(file);
    module.table = std::move(table);
}

const UnwindRule* MappedFiles::rule_at(const ModuleAddress& code) {
    const std::unique_ptr<UnwindTable>& table = modules_[code.module].table;
    return table ? table->rule_at(code.offset) : nullptr;
}

std::vector<ProfiledModule> MappedFiles::modules() const {
    return mapped(modules_, [&](const Module& module) -> ProfiledModule {
        const std::string& path = module.identity.path;
        if (module.generating_process) return generated_code_of(*module.generating_process, start_);
        if (path.starts_with('[')) return {path};
        const std::string readable_at = module.held ? path_through(module.held) : path;
        return {path, readable_at,
                !module.is_found || inode_of(readable_at) != module.inode || time_of(readable_at) != module.modified};
    });
}

}  // namespace countersign::perf
