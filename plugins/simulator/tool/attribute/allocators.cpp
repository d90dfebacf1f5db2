#include "allocators.hpp"

#include "tool/system/system.hpp"

namespace countersign::sim {
namespace {

struct EntryPoints {
    Allocator does;
    /// Each between spaces.
    const char* names;
};

/// Those of C, jemalloc, mimalloc, tcmalloc and Rust, without the prefixes below.
constexpr std::array entry_points{
    EntryPoints{{.bytes = 1},
                " malloc valloc pvalloc mallocx zalloc malloc_small zalloc_small malloc_aligned zalloc_aligned new "
                "new_aligned new_nothrow newarray __rust_alloc __rust_alloc_zeroed "},
    EntryPoints{{.bytes = 2},
                " memalign aligned_alloc heap_malloc heap_zalloc heap_malloc_aligned heap_zalloc_aligned "},
    EntryPoints{{.bytes = 2, .count = 1}, " calloc mallocn calloc_aligned new_n "},
    EntryPoints{{.bytes = 3, .count = 2}, " heap_calloc heap_mallocn "},
    EntryPoints{{.bytes = 2, .old_block = 1}, " realloc rallocx rezalloc realloc_aligned "},
    EntryPoints{{.bytes = 3, .count = 2, .old_block = 1}, " reallocarray reallocn recalloc "},
    EntryPoints{{.bytes = 3, .old_block = 2}, " heap_realloc "},
    EntryPoints{{.bytes = 4, .old_block = 1}, " __rust_realloc "},
    EntryPoints{{.bytes = 3, .result_at = 1}, " posix_memalign "},
    EntryPoints{{.old_block = 1},
                " free dallocx sdallocx free_sized free_size free_aligned free_size_aligned delete deletearray "
                "__rust_dealloc "}};
constexpr const Allocator& like_malloc = entry_points.front().does;
constexpr const Allocator& like_free = entry_points.back().does;

constexpr std::array library_prefixes{"mi_", "je_", "_rjem_", "tc_"};
/// The others are words that any program may use.
constexpr const char* names_without_prefix =
    " malloc valloc pvalloc mallocx memalign aligned_alloc calloc realloc rallocx reallocarray posix_memalign free "
    "dallocx sdallocx free_sized __rust_alloc __rust_alloc_zeroed __rust_realloc __rust_dealloc ";

bool has_word(const char* words, const char* word) {
    const SizeT length = VG_(strlen)(word);
    for (const char* at = words; length != 0 && (at = VG_(strstr)(at + 1, word)) != nullptr;)
        if (at[-1] == ' ' && at[length] == ' ') return true;
    return false;
}

const Allocator* entry_point_named(const char* name) {
    for (const auto& [does, names] : entry_points)
        if (has_word(names, name)) return &does;
    return nullptr;
}

/// Any overload of operator new, new[], delete or delete[].
const Allocator* operator_named(const char* symbol) {
    for (const char* prefix : {"_Znwm", "_Znam", "_ZdlPv", "_ZdaPv"}) {
        const char* const rest = after_prefix(symbol, prefix);
        // Placement forms allocate nothing.
        if (rest != nullptr && (*rest == '\0' || *rest == 'm' || after_prefix(rest, "St") != nullptr ||
                                after_prefix(rest, "RKSt") != nullptr))
            return prefix[2] == 'n' ? &like_malloc : &like_free;
    }
    return nullptr;
}

const Allocator* allocator_of_user(const char* symbol) {
    static constinit std::array<Allocator, Exchange::most_allocators> kinds{};
    const bool is_mangled = symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
    for (U64 i = 0; i < exchange().allocator_count; ++i) {
        const Exchange::NamedAllocator& named = exchange().allocators[i];
        const char* const rest = after_prefix(symbol, named.name.data());
        if ((rest != nullptr && (*rest == '\0' || *rest == '.')) ||
            (is_mangled && VG_(strstr)(symbol, named.mangled.data()) != nullptr))
            return &(kinds[i] = {.bytes = named.size_argument, .named_plus_one = static_cast<U8>(i + 1)});
    }
    return nullptr;
}

}  // namespace

const Allocator* allocator_named(const char* symbol) {
    const Allocator* found = allocator_of_user(symbol);
    if (found == nullptr && symbol[0] == '_' && symbol[1] == 'Z') {
        if (symbol[2] != 'n' && symbol[2] != 'd') return nullptr;
        found = operator_named(symbol);
    }
    // A split-off part is no entry point.
    if (found != nullptr)
        return VG_(strstr)(symbol, ".cold") == nullptr && VG_(strstr)(symbol, ".part") == nullptr ? found : nullptr;
    // Newer compilers mangle Rust's, as in _RNvCs1a_7___rustc12___rust_alloc.
    if (const char* const crate = after_prefix(symbol, "_RNvC") != nullptr ? VG_(strstr)(symbol, "7___rustc") : nullptr)
        if (const char* const name = VG_(strstr)(crate, "__rust_")) return entry_point_named(name);
    for (const char* prefix : library_prefixes)
        if (const char* const rest = *symbol == *prefix ? after_prefix(symbol, prefix) : nullptr)
            return entry_point_named(rest);
    return has_word(names_without_prefix, symbol) ? entry_point_named(symbol) : nullptr;
}

}  // namespace countersign::sim
