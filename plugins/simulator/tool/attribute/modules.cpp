#include "modules.hpp"

#include "allocations.hpp"
#include "tool/elf_file.hpp"
#include "tool/pipeline/recorder.hpp"

#include <algorithm>

namespace countersign::sim {
namespace {

struct Modules {
    List<const char*> paths;
    U64 last_named = 0;
    HashMap<U32> site_numbers_plus_one;
    List<Place> sites;
};
constinit Modules* modules = nullptr;

U64 module_named(const char* path) {
    List<const char*>& paths = modules->paths;
    const auto matches = [&](const char* known) { return VG_(strcmp)(known, path) == 0; };
    if (matches(paths[modules->last_named])) return modules->last_named;
    modules->last_named = static_cast<U64>(std::find_if(paths.begin(), paths.end(), matches) - paths.begin());
    if (modules->last_named == paths.size()) paths.push(VG_(strdup)("module", path));
    return modules->last_named;
}

/// Learns a file's variables and allocators as its code is mapped.
void on_mapping(Addr start, SizeT length, Bool /*readable*/, Bool /*writable*/, Bool executable, ULong /*debug*/) {
    if (executable == False) return;
    const NSegment* mapping = VG_(am_find_nsegment)(start);
    const char* path = mapping != nullptr && mapping->kind == SkFileC ? VG_(am_get_filename)(mapping) : nullptr;
    if (path == nullptr) return;
    const U64 offset = static_cast<U64>(mapping->offset) + (start - mapping->start);
    const ElfFile file{path};
    const std::span segments = file.segments();
    const auto code = std::find_if(segments.begin(), segments.end(), [&](const Elf64_Phdr& segment) {
        return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 && segment.p_offset - offset < length;
    });
    if (code == segments.end()) return;
    const U64 bias = start + (code->p_offset - offset) - code->p_vaddr;

    auto* const variables = create<List<Symbol>>();
    file.for_each_symbol([&](const Elf64_Sym& symbol, const char* name) {
        const U64 address = bias + symbol.st_value;
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) note_function(name, address);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size != 0)
            variables->push({address, address + symbol.st_size});
    });
    std::sort(variables->begin(), variables->end(),
              [](Symbol a, Symbol b) { return a.start != b.start ? a.start < b.start : a.end < b.end; });
    for (const Elf64_Phdr& segment : segments) {
        if (segment.p_type != PT_LOAD) continue;
        const auto* loaded = create<Segment>(bias + segment.p_vaddr, place_in(module_named(path), segment.p_offset),
                                             variables, file.has_all_symbols());
        record({.kind = ObjectChange::Kind::set_range,
                .start = loaded->start,
                .size = segment.p_memsz,
                .segment = loaded});
    }
}

}  // namespace

void start_modules() {
    modules = create<Modules>();
    modules->paths.push("[generated code]");
    if (!tracks_allocations()) return;
    VG_(track_new_mem_startup)(on_mapping);
    VG_(track_new_mem_mmap)(on_mapping);
}

Place place_of_code(U64 address) {
    const NSegment* mapping = VG_(am_find_nsegment)(address);
    const char* path = mapping != nullptr && mapping->kind == SkFileC ? VG_(am_get_filename)(mapping) : nullptr;
    if (path == nullptr) return place_in(0, address & entry::address_mask);
    return place_in(module_named(path), static_cast<U64>(mapping->offset) + (address - mapping->start));
}

U32 site_at(U64 address) {
    const Place place = place_of_code(address);
    U32& number_plus_one = modules->site_numbers_plus_one[place];
    if (number_plus_one == 0) {
        modules->sites.push(place);
        number_plus_one = static_cast<U32>(modules->sites.size());
    }
    return number_plus_one - 1;
}

Place place_of_site(U32 site) { return modules->sites[site]; }

const List<const char*>& module_paths() { return modules->paths; }

}  // namespace countersign::sim
