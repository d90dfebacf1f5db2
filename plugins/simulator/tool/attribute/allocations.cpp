#include "allocations.hpp"

#include "allocators.hpp"
#include "tool/pipeline/sites.hpp"
#include "tool/system/elf_file.hpp"

#include <linux/mman.h>

namespace countersign::sim {
namespace {

/// By address.
constinit HashMap<const Allocator*>* allocators = nullptr;

void remove_block(U64 start) {
    if (start != 0) record({.kind = Change::Kind::remove_block, .start = start});
}

using Allocation = decltype(Guest::allocation);
constexpr PtrdiffT allocation_in_shadow = offsetof(Guest, allocation) - sizeof(arch::Registers);

/// From outside generated code.
bool is_in_allocator(ThreadId thread) {
    Allocation state{};
    VG_(get_shadow_regs_area)(thread, reinterpret_cast<UChar*>(&state), 1, allocation_in_shadow, sizeof state);
    return state.awaited_sp != 0;
}

void set_range(U64 start, U64 size, ObjectId object) {
    record({.kind = Change::Kind::set_range, .start = start, .size = size, .object = object});
}

/// Learns a file's variables and allocators as its code is mapped.
void note_mapped_file(Addr start, SizeT length, Bool /*readable*/, Bool /*writable*/, Bool executable,
                      ULong /*debug*/) {
    if (executable == False) return;
    check_module_at(start);
    const Place place = place_of_code(start);
    const U64 module = place >> place_offset_bits;
    if (module == generated_code) return;
    const U64 offset = place - place_in(module, 0);
    const ElfFile file{module_numbered(module).path};
    const std::span segments = file.segments();
    const auto code = std::find_if(segments.begin(), segments.end(), [&](const Elf64_Phdr& segment) {
        return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 && segment.p_offset - offset < length;
    });
    if (code == segments.end()) return;
    const U64 bias = start + (code->p_offset - offset) - code->p_vaddr;

    auto* const variables = create<List<Symbol>>();
    file.for_each_symbol([&](const Elf64_Sym& symbol, const char* name) {
        if (symbol.st_shndx == SHN_UNDEF) return;
        const U64 address = bias + symbol.st_value;
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
            if (const Allocator* allocator = allocator_named(name)) (*allocators)[address] = allocator;
        if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size != 0)
            variables->push({address, address + symbol.st_size});
    });
    std::sort(variables->begin(), variables->end(),
              [](Symbol a, Symbol b) { return a.start != b.start ? a.start < b.start : a.end < b.end; });
    for (const Elf64_Phdr& segment : segments) {
        if (segment.p_type != PT_LOAD) continue;
        const auto* loaded = create<Segment>(bias + segment.p_vaddr, place_in(module, segment.p_offset), variables,
                                             file.has_all_symbols());
        record({.kind = Change::Kind::set_range, .start = loaded->start, .size = segment.p_memsz, .segment = loaded});
    }
}

}  // namespace

void start_allocations() {
    allocators = create<HashMap<const Allocator*>>();
    VG_(track_new_mem_startup)(note_mapped_file);
    VG_(track_new_mem_mmap)(note_mapped_file);
}

void begin_thread_allocations(ThreadId thread) {
    const Allocation none{};
    VG_(set_shadow_regs_area)(thread, 1, allocation_in_shadow, sizeof none, reinterpret_cast<const UChar*>(&none));
    // Other threads' stacks are known by how they were mapped.
    const SizeT stack_bytes = VG_(thread_get_stack_size)(thread);
    if (thread == 1) set_range(VG_(thread_get_stack_max)(thread) + 1 - stack_bytes, stack_bytes, stack_object);
}

U64 allocator_at(U64 address) {
    const Allocator* const* allocator = allocators != nullptr ? allocators->find(address) : nullptr;
    return allocator != nullptr ? reinterpret_cast<U64>(*allocator) : 0;
}

void note_mapping_call(ThreadId thread, UInt number, const UWord* arguments, U64 result) {
    if (number != SYS_mmap && number != SYS_mremap && number != SYS_munmap) return;
    if (number != SYS_mmap) set_range(arguments[0], arguments[1], unknown_object);
    // What an allocator maps is named block by block, and a fixed mapping is part of something larger.
    if (number == SYS_munmap || is_in_allocator(thread)) return;
    const UWord flags = number == SYS_mmap ? arguments[3] : 0;
    if ((flags & (MAP_FIXED | MAP_DENYWRITE)) != 0) return;
    const U64 bytes = arguments[number == SYS_mmap ? 1 : 2];
    if ((flags & MAP_STACK) != 0) return set_range(result, bytes, stack_object);
    record({.kind = Change::Kind::add_mapping, .start = result, .size = bytes});
}

void on_allocator_entry(U64 which) {
    Guest& guest = running_guest();
    const U64 sp = arch::sp_of(guest.registers);
    if (sp < guest.allocation.awaited_sp) return;  // one allocator has called another
    const Allocator& allocator = *pointer_to<const Allocator>(which);
    const std::array arguments = arch::arguments_of(guest.registers);
    const auto argument = [&](U8 number, U64 otherwise) { return number != 0 ? arguments[number - 1] : otherwise; };
    if (allocator.bytes == 0) return remove_block(argument(allocator.old_block, 0));
    if (allocator.named_plus_one != 0) exchange().allocators[allocator.named_plus_one - 1].was_called = true;
    guest.allocation = {.awaited_sp = sp + arch::call_bytes,
                        .bytes = argument(allocator.bytes, 0) * argument(allocator.count, 1),
                        .old_block = argument(allocator.old_block, 0),
                        .result_at = argument(allocator.result_at, 0)};
}

void on_allocator_return(U64 /*unused*/) {
    Guest& guest = running_guest();
    const auto [awaited_sp, bytes, old_block, result_at] = std::exchange(guest.allocation, {});
    U64 block = arch::result_of(guest.registers);
    if (result_at != 0)
        block = static_cast<U32>(block) == 0 && is_readable(result_at, sizeof(U64)) ? *pointer_to<U64>(result_at) : 0;
    if (block != 0 || bytes == 0) remove_block(old_block);
    // A size that reaches past all addresses is some other argument.
    if (block != 0 && block <= entry::address.max() && bytes <= entry::address.max() - block)
        record({.kind = Change::Kind::add_block, .start = block, .size = bytes});
}

}  // namespace countersign::sim
