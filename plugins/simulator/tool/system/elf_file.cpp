#include "elf_file.hpp"

#include "system.hpp"

#include <linux/fs.h>
#include <linux/mman.h>

namespace countersign::sim {

ElfFile::ElfFile(const char* path) {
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
    if (!foreign_) header_ = header.data();
}

ElfFile::~ElfFile() {
    if (!bytes_.empty()) unmap(bytes_.data(), bytes_.size());
}

std::span<const Elf64_Phdr> ElfFile::segments() const {
    return header_ == nullptr ? std::span<const Elf64_Phdr>{} : items<Elf64_Phdr>(header_->e_phoff, header_->e_phnum);
}

std::span<const Elf64_Shdr> ElfFile::sections() const {
    return header_ == nullptr ? std::span<const Elf64_Shdr>{} : items<Elf64_Shdr>(header_->e_shoff, header_->e_shnum);
}

const Elf64_Shdr* ElfFile::table(U32 type) const {
    for (const Elf64_Shdr& section : sections())
        if (section.sh_type == type) return &section;
    return nullptr;
}

}  // namespace countersign::sim
