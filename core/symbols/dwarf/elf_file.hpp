#pragma once

#include <elfutils/libdwfl.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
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
    /// Throws Error if `path` is not a readable ELF file.
    explicit ElfFile(const std::string& path);

    /// Where the byte at `file_offset` is linked; nothing if no segment holds it.
    [[nodiscard]] std::optional<std::uint64_t> address_of(std::uint64_t file_offset) const;
    /// The function or variable that covers `address`, or null.
    [[nodiscard]] const ElfSymbol* symbol_at(std::uint64_t address) const;
    /// Null without debug information. The first call may have to decompress it.
    [[nodiscard]] Dwarf* dwarf() const;

private:
    void read_segments();
    void read_symbols();

    std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
    Dwfl_Module* module_ = nullptr;
    std::vector<GElf_Phdr> segments_;
    std::vector<ElfSymbol> symbols_;
};

/// A symbol as its source spells it: demangled, without its version and the suffixes of compiler-made copies.
[[nodiscard]] std::string source_name(std::string_view symbol);

}  // namespace countersign
