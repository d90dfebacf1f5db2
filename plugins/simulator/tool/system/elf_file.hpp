#pragma once

#include "system.hpp"

#include <elf.h>
#include <linux/fs.h>
#include <linux/mman.h>

#include <algorithm>
#include <span>

namespace countersign::sim {

/// The segments and symbols of an ELF file for this machine, or none if it is anything else. Debug info is never read.
class ElfFile {
public:
    explicit ElfFile(const char* path) {
        const long file = system_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (file < 0) return;
        const long size = system_call(SYS_lseek, file, 0, SEEK_END);
        const long address = system_call(SYS_mmap, 0, size, PROT_READ, MAP_PRIVATE, file, 0);
        system_call(SYS_close, file);
        if (address < 0) return;
        bytes_ = {pointer_to<U8>(static_cast<U64>(address)), static_cast<std::size_t>(size)};
        const std::span header = items<Elf64_Ehdr>(0, 1);
        const unsigned char* const ident = bytes_.data();
        if (header.empty() || ident[0] != ELFMAG0 || ident[1] != ELFMAG1 || ident[2] != ELFMAG2 || ident[3] != ELFMAG3)
            return;
        foreign_ = ident[EI_CLASS] != ELFCLASS64 || header[0].e_machine != arch::elf_machine;
        if (!foreign_) header_ = header[0];
    }
    ElfFile(const ElfFile&) = delete;
    ElfFile& operator=(const ElfFile&) = delete;
    ~ElfFile() {
        if (!bytes_.empty()) system_call(SYS_munmap, bytes_.data(), bytes_.size());
    }

    [[nodiscard]] bool is_for_another_machine() const { return foreign_; }
    [[nodiscard]] bool is_elf() const { return foreign_ || header_.e_machine != EM_NONE; }
    [[nodiscard]] std::span<const Elf64_Phdr> segments() const {
        return items<Elf64_Phdr>(header_.e_phoff, header_.e_phnum);
    }
    /// The program that the kernel would start to run this one: its loader or, for a script, its interpreter.
    [[nodiscard]] std::span<const char> interpreter() const {
        for (const Elf64_Phdr& segment : segments())
            if (segment.p_type == PT_INTERP) return items<char>(segment.p_offset, segment.p_filesz);
        const std::span line = items<char>(0, std::min<U64>(bytes_.size(), 256));
        if (line.size() < 2 || line[0] != '#' || line[1] != '!') return {};
        const auto start = std::find_if(line.begin() + 2, line.end(), [](char c) { return c != ' ' && c != '\t'; });
        return {start, std::find_if(start, line.end(), [](char c) { return c == ' ' || c == '\t' || c == '\n'; })};
    }
    /// Whether it still lists its private symbols.
    [[nodiscard]] bool has_all_symbols() const { return table(SHT_SYMTAB) != nullptr; }

    /// Calls `visit(symbol, name)` for each symbol that the file defines or needs.
    template <class Visit>
    void for_each_symbol(Visit visit) const {
        const Elf64_Shdr* symbols = table(has_all_symbols() ? SHT_SYMTAB : SHT_DYNSYM);
        if (symbols == nullptr || symbols->sh_link >= sections().size()) return;
        const Elf64_Shdr& strings = sections()[symbols->sh_link];
        const std::span names = items<char>(strings.sh_offset, strings.sh_size);
        if (names.empty() || names.back() != '\0') return;
        for (const Elf64_Sym& symbol : items<Elf64_Sym>(symbols->sh_offset, symbols->sh_size / sizeof(Elf64_Sym)))
            if (symbol.st_name < names.size()) visit(symbol, &names[symbol.st_name]);
    }

private:
    template <class T>
    [[nodiscard]] std::span<const T> items(U64 offset, U64 count) const {
        if (offset > bytes_.size() || count > (bytes_.size() - offset) / sizeof(T)) return {};
        return {reinterpret_cast<const T*>(bytes_.data() + offset), count};
    }
    [[nodiscard]] std::span<const Elf64_Shdr> sections() const {
        return items<Elf64_Shdr>(header_.e_shoff, header_.e_shnum);
    }
    [[nodiscard]] const Elf64_Shdr* table(U32 type) const {
        for (const Elf64_Shdr& section : sections())
            if (section.sh_type == type) return &section;
        return nullptr;
    }

    std::span<U8> bytes_;
    Elf64_Ehdr header_{};
    bool foreign_ = false;
};

}  // namespace countersign::sim
