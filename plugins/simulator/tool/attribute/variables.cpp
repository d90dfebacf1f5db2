#include "allocations.hpp"
#include "tool/pipeline/sites.hpp"
#include "tool/system/elf_file.hpp"

namespace countersign::sim {

void note_mapped_file(Addr start, SizeT length, Bool /*readable*/, Bool /*writable*/, Bool executable,
                      ULong /*debug*/) {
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

}  // namespace countersign::sim
