#include "command_search.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#include <elf.h>
#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>
#include <vector>

// Every `stat` comes through here, so this reads three small tables itself rather than load libelf.

namespace countersign {
namespace {

struct DynamicSection {
    std::vector<Elf64_Dyn> entries;
    std::string strings;

    [[nodiscard]] std::vector<std::string> all(Elf64_Sxword tag) const {
        std::vector<std::string> values;
        for (const Elf64_Dyn& entry : entries)
            if (entry.d_tag == tag && entry.d_un.d_val < strings.size())
                values.emplace_back(strings.c_str() + entry.d_un.d_val);
        return values;
    }
};

/// Empty unless the file holds all of it.
template <class Table>
Table elf_table_at(const Descriptor& file, std::uint64_t offset, std::uint64_t bytes) {
    constexpr std::uint64_t limit_bytes = 64U << 20U;
    using Entry = typename Table::value_type;
    Table table(bytes <= limit_bytes ? bytes / sizeof(Entry) : 0, Entry{});
    const std::size_t wanted = table.size() * sizeof(Entry);
    const ssize_t got = ::pread(file.get(), table.data(), wanted, static_cast<off_t>(offset));
    return got == static_cast<ssize_t>(wanted) ? table : Table{};
}

DynamicSection dynamic_section_of(const std::string& path) {
    const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    const auto headers = elf_table_at<std::vector<Elf64_Ehdr>>(file, 0, sizeof(Elf64_Ehdr));
    if (headers.empty()) return {};
    const Elf64_Ehdr& header = headers.front();
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) return {};
    const auto sections =
        elf_table_at<std::vector<Elf64_Shdr>>(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    const auto dynamic = std::ranges::find(sections, SHT_DYNAMIC, &Elf64_Shdr::sh_type);
    if (dynamic == sections.end() || dynamic->sh_link >= sections.size()) return {};
    const Elf64_Shdr& strings = sections[dynamic->sh_link];
    return {elf_table_at<std::vector<Elf64_Dyn>>(file, dynamic->sh_offset, dynamic->sh_size),
            elf_table_at<std::string>(file, strings.sh_offset, strings.sh_size)};
}

/// The system's own folders are left out: their libraries carry no user's markers.
std::vector<std::string> library_folders_of(const std::string& path, const DynamicSection& section) {
    std::vector<std::string> folders = split(environment_variable("LD_LIBRARY_PATH"), ':');
    for (const Elf64_Sxword tag : {DT_RPATH, DT_RUNPATH}) {
        for (std::string& folder : split(joined(section.all(tag), ":"), ':')) {
            std::error_code error;
            for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"})
                if (folder.starts_with(origin))
                    folder.replace(0, origin.size(), std::filesystem::canonical(path, error).parent_path());
            folders.push_back(std::move(folder));
        }
    }
    folders.emplace_back("/usr/local/lib");
    return folders;
}

}  // namespace

bool links_any_of(const std::string& path, std::span<const std::string_view> names) {
    std::set<std::string> libraries_seen;
    for (std::vector<std::string> pending{path}; !pending.empty();) {
        const std::string file = std::move(pending.back());
        pending.pop_back();
        const DynamicSection section = dynamic_section_of(file);
        for (const std::string_view name : names)
            if (::memmem(section.strings.data(), section.strings.size(), name.data(), name.size()) != nullptr)
                return true;
        const std::vector<std::string> folders = library_folders_of(file, section);
        for (const std::string& library : section.all(DT_NEEDED)) {
            if (!libraries_seen.insert(library).second) continue;
            if (library.find('/') != std::string::npos) pending.push_back(library);
            for (const std::string& folder : folders)
                if (std::string found = folder + '/' + library; ::access(found.c_str(), R_OK) == 0)
                    pending.push_back(std::move(found));
        }
    }
    return false;
}

}  // namespace countersign
