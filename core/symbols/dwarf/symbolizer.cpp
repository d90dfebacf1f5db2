#include "symbolizer.hpp"

#include <countersign/error.hpp>
#include "debug_info.hpp"
#include "demangle.hpp"
#include "elf_file.hpp"
#include "library_code.hpp"
#include "perf_map.hpp"
#include "types/object_types.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>

namespace countersign {
namespace {

/// Unpacking the C library's debug information takes longer than recording a small program, so a system library gets
/// source lines only from this count on.
constexpr std::uint64_t least_count_for_system_lines = 100'000;

/// Names the addresses of one module.
class ModuleReader {
public:
    ModuleReader(const ProfiledModule& module, ModuleNames& names, TypedModule& typed)
        : module_{module}, names_{names}, typed_{typed}, is_system_{is_system_library(module.path)} {}

    void read(bool is_heavy) {
        const std::string& path = module_.path;
        const bool is_file = !path.starts_with('[');
        names_.short_name = is_file ? std::filesystem::path{path}.filename().string() : path;
        const CallFrame unknown{.function = is_file ? '[' + names_.short_name + ']' : path,
                                .module = names_.short_name,
                                .is_library = is_file ? is_system_ : path != module_name::generated_code};
        for (auto& [offset, frames] : names_.code) frames = {{unknown}};
        for (auto& [offset, global] : names_.globals) global.name = "unnamed data in " + names_.short_name;
        if (names_.code.empty() && names_.globals.empty()) return;
        if (!is_file) return name_generated_code();
        try {
            if (module_.is_gone) throw Error{"the file that ran has been replaced or removed"};
            read_file(is_heavy);
        } catch (const Error& error) {
            names_.problem = std::string{"could not be read after the run ("} + error.what() +
                             "), so its sites have no names; keep it in place until `record` ends";
        }
    }

private:
    void read_file(bool is_heavy) {
        auto file = std::make_unique<const ElfFile>(module_.path,
                                                    module_.readable_at.empty() ? module_.path : module_.readable_at);
        const ElfFile& elf = *file;
        DebugQueries queries = queries_for(elf);
        Dwarf* const dwarf = !is_system_ || is_heavy ? elf.dwarf() : nullptr;
        if (dwarf != nullptr) answer_from_dwarf(dwarf, queries);
        // A system library's objects have the same types whether or not its lines were read: none.
        if (dwarf != nullptr && !is_system_) keep_for_types(std::move(file), queries);
        add_parameters(elf, queries);
        name_code(elf, queries);
        name_globals(elf, queries);
        if (is_system_ || !lacks_lines()) return;
        names_.problem =
            elf.has_zstd_debug_info()
                ? "has debug information that is compressed with zstd, which this libdw cannot read, so its "
                  "sites have no source lines; link it with --compress-debug-sections=zlib"
                : "has no debug information, so its sites have no source lines; build it with -g";
    }

    void keep_for_types(std::unique_ptr<const ElfFile> file, const DebugQueries& queries) {
        typed_.code = std::make_unique<ModuleCode>(std::move(file));
        for (const auto& [address, definition] : queries.variables)
            if (definition.variable) typed_.variables[address] = *definition.variable;
    }

    /// Those of a standard library that is linked in do not count.
    [[nodiscard]] bool lacks_lines() const {
        bool has_own_code = false;
        for (const auto& [offset, frames] : names_.code)
            for (const CodeFrame& frame : frames) {
                if (!frame.is_library && frame.line != 0) return false;
                has_own_code |= !frame.is_library;
            }
        return has_own_code;
    }

    void name_generated_code() {
        if (module_.readable_at.empty()) return;
        std::map<std::uint64_t, std::string> functions;
        for (const auto& [address, frames] : names_.code) functions[address];
        answer_from_perf_map(module_.readable_at, functions);
        for (auto& [address, function] : functions)
            if (!function.empty()) names_.code[address].front().function = std::move(function);
    }

    static const ElfSymbol* symbol_for(const ElfFile& elf, std::uint64_t offset) {
        const auto address = elf.address_of(offset);
        return address ? elf.symbol_at(*address) : nullptr;
    }

    [[nodiscard]] DebugQueries queries_for(const ElfFile& elf) const {
        DebugQueries queries;
        for (const auto& [offset, frames] : names_.code)
            if (const auto address = elf.address_of(offset)) queries.code[*address];
        for (const auto& [offset, global] : names_.globals)
            if (const ElfSymbol* symbol = symbol_for(elf, offset)) queries.variables[symbol->address];
        return queries;
    }

    /// gcc's name for an inlined static function has no parameters. If it is called too, its symbol has them, and the
    /// two must not pass for different functions.
    void add_parameters(const ElfFile& elf, DebugQueries& queries) {
        std::unordered_map<const void*, std::string_view> symbols;
        for (const auto& [address, places] : queries.code) {
            const ElfSymbol* const symbol = places.empty() ? nullptr : elf.symbol_at(address);
            if (symbol == nullptr || places.back().name.empty()) continue;
            if (const std::string& name = name_of_symbol(*symbol); name.starts_with(places.back().name + '('))
                symbols[places.back().function] = name;
        }
        for (auto& [address, places] : queries.code)
            for (SourcePlace& place : places)
                if (const auto symbol = symbols.find(place.function); symbol != symbols.end())
                    place.name = symbol->second;
    }

    void name_code(const ElfFile& elf, const DebugQueries& queries) {
        for (auto& [offset, frames] : names_.code) {
            const auto address = elf.address_of(offset);
            if (!address) continue;
            const std::vector<SourcePlace>& places = queries.code.at(*address);
            const ElfSymbol* const symbol = elf.symbol_at(*address);
            CodeFrame& outermost = frames.front();
            // The symbol has a static function's parameters too, but in Fortran it is not the source's name.
            const bool has_name = !places.empty() && !places.back().name.empty();
            const bool is_fortran = symbol != nullptr && symbol->name.ends_with('_') && !symbol->name.starts_with('_');
            if (symbol != nullptr && !(has_name && is_fortran)) {
                outermost.function = name_of_symbol(*symbol);
                outermost.is_library |= is_library_function(symbol->name, outermost.function);
            } else if (has_name) {
                outermost.function = places.back().name;
            } else if (elf.is_stub(*address)) {
                outermost.function = "[plt]";
                outermost.is_library = true;
            }
            if (!places.empty()) place_in_source(frames, places);
        }
    }

    /// `places` are innermost first.
    void place_in_source(std::vector<CodeFrame>& frames, const std::vector<SourcePlace>& places) const {
        for (const SourcePlace& place : std::views::reverse(places)) {
            if (&place != &places.back()) {
                // A system library's functions keep the same names whether or not its lines were read.
                if (is_system_) return;
                frames.push_back(frames.back());
                frames.back().is_inlined = true;
                if (!place.name.empty()) frames.back().function = place.name;
            }
            CodeFrame& frame = frames.back();
            frame.file = place.file;
            frame.line = place.line;
            frame.allocates = place.allocates;
            if (!is_system_ && !place.file.empty()) frame.is_library = is_library_source(place.file);
        }
    }

    void name_globals(const ElfFile& elf, const DebugQueries& queries) {
        for (auto& [offset, global] : names_.globals) {
            // A sampler cannot tell .bss from anonymous memory that happens to follow it.
            if (!elf.address_of(offset)) global = {.name = anonymous_memory, .kind = ObjectKind::heap};
            const ElfSymbol* symbol = symbol_for(elf, offset);
            if (symbol == nullptr) continue;
            const SourcePlace& definition = queries.variables.at(symbol->address);
            // A static local's symbol is "table.0" from gcc and "main.table" from clang.
            const bool is_decorated =
                !symbol->name.starts_with("_Z") && !is_rust(symbol->name) && !definition.name.empty();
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

    const ProfiledModule& module_;
    ModuleNames& names_;
    TypedModule& typed_;
    bool is_system_;
    std::unordered_map<std::uint64_t, std::string> demangled_;
};

}  // namespace

void countersign_symbolize(const Profile& profile, const std::vector<std::uint64_t>& weights,
                           std::vector<ModuleNames>& modules, ObjectTypes& types) {
    modules.assign(profile.modules.size(), {});
    for (const ProfileRow& row : profile.rows) modules.at(row.code.module).code[row.code.offset];
    for (const ProfiledCall& call : profile.calls) modules.at(call.code.module).code[call.code.offset];
    for (const ProfiledUse& use : profile.shared_uses) modules.at(use.code.module).code[use.code.offset];
    for (const ProfiledObject& object : profile.objects)
        for (const ModuleAddress& address : object.addresses) {
            if (object.kind == ObjectKind::global) modules.at(address.module).globals[address.offset];
            if (object.kind == ObjectKind::heap) modules.at(address.module).code[address.offset];
        }
    std::vector<TypedModule> typed(modules.size());
    for (std::size_t i = 0; i < modules.size(); ++i)
        ModuleReader{profile.modules[i], modules[i], typed[i]}.read(weights[i] >= least_count_for_system_lines);
    types = types_of_objects(profile, typed, modules);
}

}  // namespace countersign
