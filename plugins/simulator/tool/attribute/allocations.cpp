#include "allocations.hpp"

#include "tool/pipeline/sites.hpp"

#include <linux/mman.h>

namespace countersign::sim {
namespace {

/// By where the arguments and the result are.
enum class Allocator : U8 { none, malloc, calloc, realloc, memalign, posix_memalign, free };

struct NamedAllocator {
    const char* name;
    Allocator kind;
};
constexpr std::array<NamedAllocator, 9> c_allocators{{{"malloc", Allocator::malloc},
                                                      {"valloc", Allocator::malloc},
                                                      {"pvalloc", Allocator::malloc},
                                                      {"calloc", Allocator::calloc},
                                                      {"realloc", Allocator::realloc},
                                                      {"memalign", Allocator::memalign},
                                                      {"aligned_alloc", Allocator::memalign},
                                                      {"posix_memalign", Allocator::posix_memalign},
                                                      {"free", Allocator::free}}};
/// Every overload of operator new, new[], delete and delete[] begins so.
constexpr std::array<NamedAllocator, 4> operator_prefixes{{{"_Znwm", Allocator::malloc},
                                                           {"_Znam", Allocator::malloc},
                                                           {"_ZdlPv", Allocator::free},
                                                           {"_ZdaPv", Allocator::free}}};

struct ThreadCalls {
    std::array<Frame, ring_frames> ring;
    // The outermost allocator that is running.
    Allocator kind;
    U64 size;
    U64 pointer;  // realloc's old block, or where posix_memalign puts its result
    ObjectId object;
};

struct CallStack {
    /// Deep enough to climb out of an unoptimised standard container.
    std::array<Place, 12> places;
    std::size_t depth;
};
/// Recursion can make a new call stack for nearly every block. Past this many, new ones are cut short.
constexpr std::size_t most_deep_stacks = 16384;
constexpr std::size_t short_depth = 4;

struct Allocations {
    HashMap<Allocator> functions;
    Array<ThreadCalls*> threads{max_threads + 1};
    HashMap<ObjectId> objects_by_stack_hash;
    List<CallStack> stacks;
};
constinit Allocations* allocations = nullptr;

/// Exceptions and `longjmp` leave frames in the ring that have ended. Live ones lie ever higher in the stack.
ObjectId object_allocated_by(const ThreadCalls& calls, U64 top, U64 sp) {
    constexpr U64 most_frames_examined = 64;
    CallStack stack;
    stack.depth = 0;
    U64 hash = 0;
    U64 short_hash = 0;
    for (U64 back = 0; back < most_frames_examined && stack.depth < stack.places.size(); ++back) {
        const Frame& frame = calls.ring[(top / sizeof(Frame) - back) % ring_frames];
        if (frame.sp == 0) break;
        if (frame.sp <= sp) continue;
        sp = frame.sp;
        stack.places[stack.depth++] = frame.return_address;
        hash = std::rotl(hash + frame.return_address, 29) * 0x9e3779b97f4a7c15U;
        if (stack.depth <= short_depth) short_hash = hash;
    }
    if (const ObjectId* known = allocations->objects_by_stack_hash.find(hash >> 1)) return *known;
    if (allocations->stacks.size() >= most_deep_stacks) {
        hash = short_hash;
        stack.depth = std::min(stack.depth, short_depth);
    }
    ObjectId& object = allocations->objects_by_stack_hash[hash >> 1];
    if (object == unknown_object) {
        object = heap_bit | static_cast<ObjectId>(allocations->stacks.size());
        for (Place& place : std::span{stack.places.data(), stack.depth}) place = place_of_code(place);
        allocations->stacks.push(stack);
    }
    return object;
}

void remove_block(U64 start) {
    if (start != 0) record({.kind = ObjectChange::Kind::remove_block, .start = start});
}

constexpr PtrdiffT shadow_offset(std::size_t guest_offset) {
    return static_cast<PtrdiffT>(guest_offset - offsetof(Guest, cursor));
}

U64 guest_field(ThreadId thread, std::size_t offset) {
    U64 value = 0;
    VG_(get_shadow_regs_area)(thread, reinterpret_cast<UChar*>(&value), 1, shadow_offset(offset), sizeof value);
    return value;
}

void set_guest_field(ThreadId thread, std::size_t offset, U64 value) {
    VG_(set_shadow_regs_area)(thread, 1, shadow_offset(offset), sizeof value, reinterpret_cast<const UChar*>(&value));
}

void set_range(U64 start, U64 size, ObjectId object) {
    record({.kind = ObjectChange::Kind::set_range, .start = start, .size = size, .object = object});
}

}  // namespace

void start_allocations() {
    allocations = create<Allocations>();
    VG_(track_new_mem_startup)(note_mapped_file);
    VG_(track_new_mem_mmap)(note_mapped_file);
}

void begin_thread_allocations(ThreadId thread) {
    ThreadCalls*& calls = allocations->threads[thread];
    if (calls != nullptr) destroy(calls);  // that of a thread which a fork left behind
    calls = create<ThreadCalls>();
    set_guest_field(thread, offsetof(Guest, calls), reinterpret_cast<U64>(calls));
    set_guest_field(thread, offsetof(Guest, call_top), 0);
    set_guest_field(thread, offsetof(Guest, awaited_sp), 0);
    // Other threads' stacks are known by how they were mapped.
    const SizeT stack_bytes = VG_(thread_get_stack_size)(thread);
    if (thread == 1) set_range(VG_(thread_get_stack_max)(thread) + 1 - stack_bytes, stack_bytes, stack_object);
}

void end_thread_allocations(ThreadId thread) {
    if (ThreadCalls* calls = std::exchange(allocations->threads[thread], nullptr)) destroy(calls);
}

void note_function(const char* name, U64 address) {
    for (const auto& [known, kind] : c_allocators)
        if (*name == *known && VG_(strcmp)(name, known) == 0) allocations->functions[address] = kind;
    if (name[0] != '_' || name[1] != 'Z' || (name[2] != 'n' && name[2] != 'd')) return;
    for (const auto& [prefix, kind] : operator_prefixes) {
        const char* const rest = after_prefix(name, prefix);
        if (rest == nullptr) continue;
        // Placement forms allocate nothing, and a split-off `.cold` part is no entry point.
        const bool standard =
            *rest == '\0' || *rest == 'm' || VG_(strncmp)(rest, "St", 2) == 0 || VG_(strncmp)(rest, "RKSt", 4) == 0;
        if (standard && VG_(strchr)(rest, '.') == nullptr) allocations->functions[address] = kind;
    }
}

U64 allocator_at(U64 address) {
    const Allocator* kind = allocations != nullptr ? allocations->functions.find(address) : nullptr;
    return kind != nullptr ? static_cast<U64>(*kind) : 0;
}

void note_mapping_call(ThreadId thread, UInt number, const UWord* arguments, U64 result) {
    if (number != SYS_mmap && number != SYS_mremap && number != SYS_munmap) return;
    if (number != SYS_mmap) set_range(arguments[0], arguments[1], unknown_object);
    // What an allocator maps is named block by block, and a fixed mapping is part of something larger.
    if (number == SYS_munmap || guest_field(thread, offsetof(Guest, awaited_sp)) != 0) return;
    const UWord flags = number == SYS_mmap ? arguments[3] : 0;
    if ((flags & (MAP_FIXED | MAP_DENYWRITE)) != 0) return;
    const ObjectId object =
        (flags & MAP_STACK) != 0
            ? stack_object
            : object_allocated_by(*allocations->threads[thread], guest_field(thread, offsetof(Guest, call_top)),
                                  VG_(get_SP)(thread));
    set_range(result, arguments[number == SYS_mmap ? 1 : 2], object);
}

void on_allocator_entry(U64 which) {
    Guest& guest = running_guest();
    const U64 sp = arch::sp_of(guest.registers);
    const auto [first, second, third] = arch::arguments_of(guest.registers);
    if (sp < guest.awaited_sp) return;  // one allocator has called another
    const auto kind = static_cast<Allocator>(which);
    if (kind == Allocator::free) return remove_block(first);
    ThreadCalls& calls = *pointer_to<ThreadCalls>(guest.calls);
    calls.kind = kind;
    calls.pointer = first;
    calls.size = kind == Allocator::malloc           ? first
                 : kind == Allocator::calloc         ? first * second
                 : kind == Allocator::posix_memalign ? third
                                                     : second;
    calls.object = object_allocated_by(calls, guest.call_top, sp);
    guest.awaited_sp = sp + arch::call_bytes;
}

void on_allocator_return(U64 /*unused*/) {
    Guest& guest = running_guest();
    guest.awaited_sp = 0;
    const ThreadCalls& calls = *pointer_to<ThreadCalls>(guest.calls);
    U64 block = arch::result_of(guest.registers);
    if (calls.kind == Allocator::posix_memalign) {
        const bool stored = static_cast<U32>(block) == 0 && is_readable(calls.pointer, sizeof(U64));
        block = stored ? *pointer_to<U64>(calls.pointer) : 0;
    }
    if (calls.kind == Allocator::realloc && (block != 0 || calls.size == 0)) remove_block(calls.pointer);
    if (block != 0)
        record({.kind = ObjectChange::Kind::add_block, .start = block, .size = calls.size, .object = calls.object});
}

std::span<const Place> call_stack_of(ObjectId object) {
    const CallStack& stack = allocations->stacks[object & ~heap_bit];
    return {stack.places.data(), stack.depth};
}

}  // namespace countersign::sim
