#include "symbolizer.hpp"

#include <countersign/error.hpp>
#include "debug_info.hpp"
#include "elf_file.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

namespace countersign {
namespace {

/// Unpacking the C library's debug information takes longer than recording a small program, so a system library gets
/// source lines only from this count on.
constexpr std::uint64_t least_count_for_system_lines = 100'000;

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

bool is_system_library(const std::string& path) {
    return starts_with_any(path, {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/usr/libexec/valgrind/"}) &&
           path.find(".so", path.rfind('/')) != std::string::npos;
}

bool is_system_header(const std::string& path) {
    return starts_with_any(path, {"/usr/include/", "/usr/lib/", "/usr/local/include/", "/rustc/"}) ||
           path.find("/include/c++/") != std::string::npos;
}

/// For code without lines, and for allocators that are linked statically or are the program's own thin wrappers.
bool is_allocator_or_standard(const std::string& function) {
    constexpr std::array allocators{"malloc",  "calloc",  "realloc",  "aligned_alloc", "posix_memalign", "memalign",
                                    "xmalloc", "xcalloc", "xrealloc", "strdup",        "xstrdup",        "mmap"};
    return std::ranges::find(allocators, function) != allocators.end() ||
           starts_with_any(function, {"std::", "void std::", "__gnu_cxx::", "operator new"});
}

/// Names the addresses of one module.
class ModuleReader {
public:
    ModuleReader(const std::string& path, ModuleNames& names)
        : path_{path}, names_{names}, is_system_{is_system_library(path)} {}

    void read(bool is_heavy) {
        names_.short_name = path_.starts_with('[') ? path_ : std::filesystem::path{path_}.filename().string();
        const std::string unknown = path_.starts_with('[') ? path_ : '[' + names_.short_name + ']';
        for (auto& [offset, code] : names_.code) code = {.function = unknown, .is_library = is_system_};
        for (auto& [offset, global] : names_.globals) global.name = "unnamed data in " + names_.short_name;
        if (path_.starts_with('[') || (names_.code.empty() && names_.globals.empty())) return;
        try {
            const ElfFile elf{path_};
            DebugQueries queries = queries_for(elf);
            if (Dwarf* dwarf = !is_system_ || is_heavy ? elf.dwarf() : nullptr)
                answer_from_dwarf(dwarf, queries);
            else if (!is_system_)
                names_.problem = "has no debug information, so its sites have no source lines; build it with -g";
            name_code(elf, queries);
            name_globals(elf, queries);
        } catch (const Error& error) {
            names_.problem = std::string{"could not be read after the run ("} + error.what() +
                             "), so its sites have no names; keep it in place until `record` ends";
        }
    }

private:
    static const ElfSymbol* symbol_for(const ElfFile& elf, std::uint64_t offset) {
        const auto address = elf.address_of(offset);
        return address ? elf.symbol_at(*address) : nullptr;
    }

    [[nodiscard]] DebugQueries queries_for(const ElfFile& elf) const {
        DebugQueries queries;
        for (const auto& [offset, code] : names_.code)
            if (const auto address = elf.address_of(offset)) queries.code[*address];
        for (const auto& [offset, global] : names_.globals)
            if (const ElfSymbol* symbol = symbol_for(elf, offset)) queries.variables[symbol->address];
        return queries;
    }

    void name_code(const ElfFile& elf, const DebugQueries& queries) {
        for (auto& [offset, code] : names_.code) {
            const auto address = elf.address_of(offset);
            if (!address) continue;
            const std::vector<SourcePlace>& frames = queries.code.at(*address);
            if (const ElfSymbol* symbol = elf.symbol_at(*address))
                code.function = name_of_symbol(*symbol);
            else if (!frames.empty() && !frames.back().name.empty())
                code.function = frames.back().name;
            if (!frames.empty()) place_in_source(code, frames);
            code.is_library = is_system_ || is_system_header(code.file) || is_allocator_or_standard(code.function);
        }
    }

    void place_in_source(CodeName& code, const std::vector<SourcePlace>& frames) const {
        const auto outermost = frames.end() - 1;
        // A system library's functions keep the same names whether or not its lines were read.
        const auto frame = is_system_ ? outermost : std::find_if(frames.begin(), outermost, [](const SourcePlace& at) {
            return !is_system_header(at.file) && !is_allocator_or_standard(at.name);
        });
        code.file = frame->file;
        code.line = frame->line;
        if (frame != outermost && !frame->name.empty() && frame->name != outermost->name)
            code.inlined_into = std::exchange(code.function, frame->name);
    }

    void name_globals(const ElfFile& elf, const DebugQueries& queries) {
        for (auto& [offset, global] : names_.globals) {
            // A sampler cannot tell .bss from anonymous memory that happens to follow it.
            if (!elf.address_of(offset)) global = {.name = anonymous_memory, .kind = ObjectKind::heap};
            const ElfSymbol* symbol = symbol_for(elf, offset);
            if (symbol == nullptr) continue;
            const SourcePlace& definition = queries.variables.at(symbol->address);
            // A static local's symbol is "table.0" from gcc and "main.table" from clang.
            const bool is_decorated = !symbol->name.starts_with("_Z") && !definition.name.empty();
            global.name = is_decorated ? definition.name : name_of_symbol(*symbol);
            global.file = definition.file;
            global.line = definition.line;
        }
    }

    const std::string& name_of_symbol(const ElfSymbol& symbol) {
        auto [name, is_new] = demangled_.try_emplace(symbol.address);
        if (is_new) name->second = source_name(symbol.name);
        return name->second;
    }

    const std::string& path_;
    ModuleNames& names_;
    bool is_system_;
    std::unordered_map<std::uint64_t, std::string> demangled_;
};

}  // namespace

void countersign_symbolize(const Profile& profile, const std::vector<std::uint64_t>& weights,
                           std::vector<ModuleNames>& modules) {
    modules.assign(profile.modules.size(), {});
    for (const ProfileRow& row : profile.rows) modules.at(row.code.module).code[row.code.offset];
    for (const ProfiledUse& use : profile.shared_uses) modules.at(use.code.module).code[use.code.offset];
    for (const ProfiledObject& object : profile.objects)
        for (const ModuleAddress& address : object.addresses) {
            if (object.kind == ObjectKind::global) modules.at(address.module).globals[address.offset];
            if (object.kind == ObjectKind::heap) modules.at(address.module).code[call_offset(address)];
        }
    for (std::size_t i = 0; i < modules.size(); ++i)
        ModuleReader{profile.modules[i], modules[i]}.read(weights[i] >= least_count_for_system_lines);
}

}  // namespace countersign
