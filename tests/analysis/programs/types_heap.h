#pragma once

#include <unistd.h>

/// The allocator has just touched a small block's line, so the block would have no miss, and would not be listed. This
/// reads the whole heap, each time starting at another place in a line.
static inline void miss_in_every_block(const char* heap) {
    const char* const end = (const char*)sbrk(0);
    for (int offset = 0; offset < 64; offset += 16)
        for (const volatile char* byte = heap + offset; byte < end; byte += 64) (void)*byte;
}
