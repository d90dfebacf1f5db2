#pragma once

#include <elfutils/libdwfl.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace countersign {

struct ElfSymbol {
    std::uint64_t address = 0;
    std::uint64_t size_bytes = 0;
    /// Mangled; lives as long as the file.
    std::string_view name;
};

/// An executable or library with its separate debug file, if it has one. Addresses are those it was linked for.
class ElfFile {
public:
    /// Reads the file at `readable_at`, and looks for its debug file beside `path`. Throws Error if it is not ELF.
    ElfFile(const std::string& path, const std::string& readable_at);

    /// Where the byte at `file_offset` is linked; nothing if no segment holds it.
    [[nodiscard]] std::optional<std::uint64_t> address_of(std::uint64_t file_offset) const;
    /// The function or variable that covers `address`, or null.
    [[nodiscard]] const ElfSymbol* symbol_at(std::uint64_t address) const;
    /// Null without debug information. The first call may have to decompress it.
    [[nodiscard]] Dwarf* dwarf() const;
    /// Whether it has some that is compressed with zstd, which libdw reads only from 0.189 on.
    [[nodiscard]] bool has_zstd_debug_info() const { return has_zstd_debug_info_; }
    /// Whether this is in a stub that leads to a shared library.
    [[nodiscard]] bool is_stub(std::uint64_t address) const;
    /// ELF's number for its architecture.
    [[nodiscard]] unsigned machine() const;
    /// Up to `count` bytes of the file, from where `address` is.
    [[nodiscard]] std::span<const std::uint8_t> bytes_at(std::uint64_t address, std::uint64_t count) const;
    /// The symbols whose addresses the loader stores, by where it stores them.
    [[nodiscard]] std::unordered_map<std::uint64_t, std::string_view> imports() const;
    /// The rules for finding a function's frame, or null.
    [[nodiscard]] Dwarf_CFI* frame_rules() const;

private:
    void read_segments();
    void read_sections();
    void read_symbols();

    std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
    Dwfl_Module* module_ = nullptr;
    std::vector<GElf_Phdr> segments_;
    std::vector<GElf_Shdr> stub_sections_;
    bool has_zstd_debug_info_ = false;
    std::vector<ElfSymbol> symbols_;
};

}  // namespace countersign
