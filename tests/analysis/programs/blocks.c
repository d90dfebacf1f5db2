// Two blocks come through GET from two lines. In a 32 KiB cache the first misses 40,960 times and the second 122,880.
#include <stddef.h>
#include <stdlib.h>

enum { bytes = 1 << 18 };

// jemalloc's and mimalloc's.
void* mallocx(size_t size, int flags);
void* mi_malloc_aligned(size_t size, size_t alignment);

static inline void* inlined_wrapper(size_t size) {
    void* block = calloc(1, size);
    if (block == NULL) abort();
    return block;
}

__attribute__((noinline)) char* typed_wrapper(size_t size) { return inlined_wrapper(size); }

__attribute__((noinline)) char* outer_wrapper(size_t size) {
    char* block = typed_wrapper(size);
    block[0] = 1;
    return block;
}

struct pool {
    char* next;
};
struct pool pool;

__attribute__((noinline)) char* take(struct pool* from, size_t size) {
    if (from->next == NULL) from->next = aligned_alloc(64, (size_t)4 * bytes);
    from->next += size;
    return from->next - size;
}

#ifndef GET
#define GET(size) malloc(size)
#endif

static void sweep(const volatile char* block, int rounds) {
    while (rounds-- > 0)
        for (int i = 0; i < bytes; i += 64) (void)block[i];
}

int main(void) {
    static char* first;
    static char* second;
    first = GET(bytes);   // data: first
    second = GET(bytes);  // data: second
    sweep(first, 10);
    sweep(second, 30);
}
