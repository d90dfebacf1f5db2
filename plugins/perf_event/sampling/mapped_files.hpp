#pragma once

#include <countersign/profile.hpp>
#include "support/files.hpp"
#include "unwind_tables/unwind_table.hpp"

#include <filesystem>
#include <map>

namespace countersign::perf {

/// The modules of a sampled program. Each file is opened as soon as the kernel reports it, through the process's own
/// root, and is used only if it is the one that the kernel saw.
class MappedFiles {
public:
    /// As the kernel reports it: by build ID if it could read one, and otherwise by inode.
    struct Identity {
        std::string path;
        std::string build_id;
        std::uint64_t inode = 0;

        auto operator<=>(const Identity&) const = default;
    };

    /// Each of these gives a module's index. `time_ns` is that of the mapping, by CLOCK_MONOTONIC.
    std::uint32_t file(const Identity& identity, std::uint32_t process, std::uint64_t time_ns);
    std::uint32_t generated_by(std::uint32_t process);
    /// `name` is in brackets.
    std::uint32_t named(const std::string& name);

    /// Null if there is none.
    [[nodiscard]] const UnwindRule* rule_at(const ModuleAddress& code);
    /// They can be read for as long as this lives.
    [[nodiscard]] std::vector<ProfiledModule> modules() const;

private:
    using Time = std::filesystem::file_time_type;
    struct Module {
        Identity identity;
        std::optional<std::uint32_t> generating_process;
        /// Whether the file was found, and what it was like then.
        bool is_found = false;
        std::uint64_t inode = 0;
        Time modified;
        Descriptor held;
        std::unique_ptr<UnwindTable> table;
    };

    std::uint32_t index_of(const Identity& identity, std::optional<std::uint32_t> generating_process);
    static void try_file(Module& module, const std::string& path, Time mapped);

    std::map<std::pair<Identity, std::optional<std::uint32_t>>, std::uint32_t> indexes_;
    std::vector<Module> modules_;
    Time start_ = Time::clock::now();
    std::chrono::nanoseconds monotonic_start_ = std::chrono::steady_clock::now().time_since_epoch();
};

}  // namespace countersign::perf
