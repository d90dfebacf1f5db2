#pragma once

#include "model/storage.hpp"

#include <elf.h>

#include <span>

namespace countersign::sim {

/// The segments and symbols of an ELF file for this machine, or none if it is anything else. Debug info is never read.
class ElfFile {
public:
    explicit ElfFile(const char* path);
    ElfFile(const ElfFile&) = delete;
    ElfFile& operator=(const ElfFile&) = delete;
    ~ElfFile();

    [[nodiscard]] bool is_for_another_machine() const { return foreign_; }
    [[nodiscard]] bool is_elf() const { return foreign_ || header_ != nullptr; }
    [[nodiscard]] std::span<const Elf64_Phdr> segments() const;
    /// Whether it still lists its private symbols.
    [[nodiscard]] bool has_all_symbols() const { return table(SHT_SYMTAB) != nullptr; }

    /// Calls `visit(symbol, name)` for each symbol that the file defines.
    template <class Visit>
    void for_each_symbol(Visit visit) const {
        const Elf64_Shdr* symbols = table(has_all_symbols() ? SHT_SYMTAB : SHT_DYNSYM);
        if (symbols == nullptr || symbols->sh_link >= sections().size()) return;
        const Elf64_Shdr& strings = sections()[symbols->sh_link];
        const std::span names = items<char>(strings.sh_offset, strings.sh_size);
        if (names.empty() || names.back() != '\0') return;
        for (const Elf64_Sym& symbol : items<Elf64_Sym>(symbols->sh_offset, symbols->sh_size / sizeof(Elf64_Sym)))
            if (symbol.st_shndx != SHN_UNDEF && symbol.st_name < names.size()) visit(symbol, &names[symbol.st_name]);
    }

private:
    template <class T>
    [[nodiscard]] std::span<const T> items(U64 offset, U64 count) const {
        if (offset > bytes_.size() || count > (bytes_.size() - offset) / sizeof(T)) return {};
        return {reinterpret_cast<const T*>(bytes_.data() + offset), count};
    }
    [[nodiscard]] std::span<const Elf64_Shdr> sections() const;
    [[nodiscard]] const Elf64_Shdr* table(U32 type) const;

    std::span<U8> bytes_;
    const Elf64_Ehdr* header_ = nullptr;
    bool foreign_ = false;
};

}  // namespace countersign::sim
