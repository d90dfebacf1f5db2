#include "elf_file.hpp"

#include "support/files.hpp"

#include <fcntl.h>
#include <boost/crc.hpp>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <ranges>
#include <tuple>

namespace countersign {
namespace {

bool has_checksum(int descriptor, std::uint32_t expected) {
    boost::crc_32_type checksum;
    std::vector<char> block(1U << 16U);
    off_t offset = 0;
    for (ssize_t length = 0; (length = ::pread(descriptor, block.data(), block.size(), offset)) > 0; offset += length)
        checksum.process_bytes(block.data(), static_cast<std::size_t>(length));
    return checksum.checksum() == expected;
}

/// Looks where GDB does. libdw's standard search would go on to ask the servers in DEBUGINFOD_URLS.
int find_local_debug_file(Dwfl_Module* module, void** user_data, const char* name, Dwarf_Addr base, const char* file,
                          const char* link, GElf_Word checksum, char** found) {
    const int by_build_id = dwfl_build_id_find_debuginfo(module, user_data, name, base, file, link, checksum, found);
    if (by_build_id >= 0 || file == nullptr || link == nullptr) return by_build_id;
    const std::string folder = std::filesystem::path{file}.parent_path();
    for (const std::string& place : {folder, folder + "/.debug", "/usr/lib/debug" + folder}) {
        const std::string path = place + '/' + link;
        Descriptor candidate{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
        if (!candidate || !has_checksum(candidate.get(), checksum)) continue;
        *found = ::strdup(path.c_str());
        return candidate.release();
    }
    errno = 0;
    return -1;
}

constexpr Dwfl_Callbacks local_files_only{.find_debuginfo = find_local_debug_file};

}  // namespace

ElfFile::ElfFile(const std::string& path, const std::string& readable_at)
    : session_{dwfl_begin(&local_files_only), dwfl_end} {
    // Opening a device that the program had mapped could block, or have effects.
    if (std::error_code ignored; !std::filesystem::is_regular_file(readable_at, ignored))
        throw Error{"there is no such file"};
    Descriptor file{::open(readable_at.c_str(), O_RDONLY | O_CLOEXEC)};
    if (!file) throw Error{std::strerror(errno)};
    module_ = dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), file.get(), 0, true);
    if (module_ == nullptr) throw Error{dwfl_errmsg(-1)};
    file.release();  // libdw closes it
    dwfl_report_end(session_.get(), nullptr, nullptr);
    read_segments();
    read_sections();
    read_symbols();
}

void ElfFile::read_segments() {
    GElf_Addr bias = 0;
    Elf* elf = dwfl_module_getelf(module_, &bias);
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header) != nullptr; ++i)
        if (header.p_type == PT_LOAD) segments_.push_back(header);
}

void ElfFile::read_sections() {
    constexpr Elf64_Word compressed_with_zstd = 2;
    GElf_Addr bias = 0;
    Elf* elf = dwfl_module_getelf(module_, &bias);
    std::size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    GElf_Shdr header;
    GElf_Chdr compression;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
        const char* name = gelf_getshdr(section, &header) != nullptr ? elf_strptr(elf, names, header.sh_name) : nullptr;
        if (name != nullptr && std::string_view{name}.starts_with(".plt")) stub_sections_.push_back(header);
        has_zstd_debug_info_ |=
            gelf_getchdr(section, &compression) != nullptr && compression.ch_type == compressed_with_zstd;
    }
}

bool ElfFile::is_stub(std::uint64_t address) const {
    return std::ranges::any_of(stub_sections_, [&](const GElf_Shdr& of) { return address - of.sh_addr < of.sh_size; });
}

// dwfl_module_addrinfo searches the whole table for every address.
void ElfFile::read_symbols() {
    const int count = dwfl_module_getsymtab(module_);
    for (int i = 1; i < count; ++i) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        GElf_Word section = 0;
        const char* name = dwfl_module_getsym_info(module_, i, &symbol, &address, &section, nullptr, nullptr);
        if (name != nullptr && symbol.st_size > 0 && section != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) != STT_TLS)
            symbols_.push_back({address, symbol.st_size, name});
    }
    // Of aliases, keep the one that people call: `malloc`, not `__libc_malloc`.
    std::ranges::sort(symbols_, [](const ElfSymbol& left, const ElfSymbol& right) {
        if (left.address != right.address) return left.address < right.address;
        const auto plainness = [](std::string_view name) {
            return std::tuple{name.find_first_not_of('_'), name.size(), name};
        };
        return plainness(left.name) < plainness(right.name);
    });
    symbols_.erase(std::ranges::unique(symbols_, {}, &ElfSymbol::address).begin(), symbols_.end());
}

std::optional<std::uint64_t> ElfFile::address_of(std::uint64_t file_offset) const {
    // A segment's zero-filled end has the same offsets as whatever follows it in the file, so real content goes first.
    for (const auto size : {&GElf_Phdr::p_filesz, &GElf_Phdr::p_memsz})
        for (const GElf_Phdr& segment : std::views::reverse(segments_))
            if (file_offset >= segment.p_offset && file_offset - segment.p_offset < segment.*size)
                return segment.p_vaddr + (file_offset - segment.p_offset);
    return std::nullopt;
}

const ElfSymbol* ElfFile::symbol_at(std::uint64_t address) const {
    auto symbol = std::ranges::upper_bound(symbols_, address, {}, &ElfSymbol::address);
    if (symbol == symbols_.begin()) return nullptr;
    --symbol;
    return address - symbol->address < symbol->size_bytes ? &*symbol : nullptr;
}

unsigned ElfFile::machine() const {
    GElf_Addr bias = 0;
    GElf_Ehdr header;
    return gelf_getehdr(dwfl_module_getelf(module_, &bias), &header) != nullptr ? header.e_machine : EM_NONE;
}

std::span<const std::uint8_t> ElfFile::bytes_at(std::uint64_t address, std::uint64_t count) const {
    GElf_Addr bias = 0;
    std::size_t file_bytes = 0;
    const char* const file = elf_rawfile(dwfl_module_getelf(module_, &bias), &file_bytes);
    for (const GElf_Phdr& segment : segments_) {
        const std::uint64_t offset = segment.p_offset + (address - segment.p_vaddr);
        if (file != nullptr && address - segment.p_vaddr < segment.p_filesz && offset < file_bytes)
            return {reinterpret_cast<const std::uint8_t*>(file) + offset, std::min(count, file_bytes - offset)};
    }
    return {};
}

std::unordered_map<std::uint64_t, std::string_view> ElfFile::imports() const {
    std::unordered_map<std::uint64_t, std::string_view> imports;
    GElf_Addr bias = 0;
    Elf* elf = dwfl_module_getelf(module_, &bias);
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_RELA) continue;
        Elf_Scn* const table = elf_getscn(elf, header.sh_link);
        if (gelf_getshdr(table, &header) == nullptr || header.sh_type != SHT_DYNSYM) continue;
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(elf_getdata(section, nullptr), i, &relocation) != nullptr; ++i) {
            GElf_Sym symbol;
            const auto number = static_cast<int>(GELF_R_SYM(relocation.r_info));
            if (number == 0 || gelf_getsym(elf_getdata(table, nullptr), number, &symbol) == nullptr) continue;
            if (const char* name = elf_strptr(elf, header.sh_link, symbol.st_name)) imports[relocation.r_offset] = name;
        }
    }
    return imports;
}

Dwarf_CFI* ElfFile::frame_rules() const {
    Dwarf_Addr bias = 0;
    return dwfl_module_eh_cfi(module_, &bias);
}

Dwarf* ElfFile::dwarf() const {
    Dwarf_Addr bias = 0;
    return dwfl_module_getdwarf(module_, &bias);
}

}  // namespace countersign
