/* waits KERNEL [NUMBER]: kernels that wait for memory, each in its own way. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline))

enum { lines = 1 << 17, page = 4096 };
struct line {
    struct line* next;
    uint64_t values[7];
};
static struct line* data;
static volatile uint64_t sink;

/* Each of these orders visits every line. */
static uint32_t after(uint32_t line, uint32_t factor) { return (line * factor + 1) % lines; }
enum { in_order = 1, scattered = 1664525 };

static void link_lines(uint32_t factor) {
    for (uint32_t line = 0; line < lines; ++line) data[line].next = &data[after(line, factor)];
}

KERNEL static void chase(long steps, int prefetches) {
    const struct line* at = data;
    while (steps-- > 0) {
        if (prefetches) __builtin_prefetch(at);
        __asm__ volatile("" ::: "memory");
        at = at->next;
    }
    sink = at->values[0];
}

KERNEL static void look_up(long count) {
    uint64_t sum = 0;
    for (uint32_t line = 0; count-- > 0; line = after(line, scattered)) sum += data[line].values[0];
    sink = sum;
}

KERNEL static void sweep(long passes) {
    while (passes-- > 0)
        for (long line = 0; line < lines; ++line) ++data[line].values[0];
}

/* So much work follows each lookup that the core cannot reach the next. */
KERNEL static void look_up_and_work(uint32_t ahead) {
    uint32_t early = 0;
    while (ahead-- > 0) early = after(early, scattered);
    uint64_t sum = 0;
    for (uint32_t line = 0, count = 0; count < 30000; ++count) {
        __builtin_prefetch(&data[early]);
        __asm__ volatile("" ::: "memory");
        sum += data[line].values[0];
        __asm__ volatile(".rept 500; nop; .endr" : "+r"(sum));
        line = after(line, scattered);
        early = after(early, scattered);
    }
    sink = sum;
}

/* One line in each of many pages, in no order. The last level holds them all. */
KERNEL static void visit_pages(void) {
    enum { pages = 1 << 14 };
    const volatile char* const spread = calloc(pages, page);
    uint32_t state = 0;
    for (long step = 0; step < 600000; ++step) {
        const uint32_t at = (state >> 16) % pages;
        state = state * scattered + 1 + spread[at * page + at / 7 % 64 * 64 + at % 64];
    }
    sink = state;
}

/* An array just smaller than the last level, at a step that favours no set. */
KERNEL static void prime_steps(void) {
    enum { used = 28000 };
    uint64_t sum = 0;
    for (long step = 0; step < 600000; ++step) sum += data[step * 7919 % used].values[0];
    sink = sum;
}

/* Deep frames beside a tree, so that L1's conflicts change when either moves. */
KERNEL static uint64_t descend(uint32_t line, int depth) { /* NOLINT(misc-no-recursion) */
    volatile uint64_t frame[24];
    for (int i = 0; i < 24; ++i) frame[i] = line;
    return data[line % 2048].values[0] + (depth == 0 ? 0 : descend(after(line, scattered), depth - 1) + frame[5]);
}

int main(int argc, char** argv) {
    const long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    const char* const kernel = argv[1];
    if (strcmp(kernel, "frames") == 0) sink = (uintptr_t)malloc(number);
    data = aligned_alloc(sizeof *data, lines * sizeof *data);
    if (strcmp(kernel, "list") == 0) link_lines(number != 0 ? scattered : in_order), chase(4L * lines, 0);
    if (strcmp(kernel, "prefetched_list") == 0) link_lines(scattered), chase(2L * lines, (int)number);
    if (strcmp(kernel, "three") == 0) link_lines(scattered), chase(100000, 0), look_up(300000), sweep(8);
    if (strcmp(kernel, "ahead") == 0) look_up_and_work((uint32_t)number);
    if (strcmp(kernel, "pages") == 0) visit_pages();
    if (strcmp(kernel, "prime") == 0) prime_steps();
    if (strcmp(kernel, "frames") != 0) return 0;
    volatile char moved[number + 1];
    moved[0] = 0;
    for (uint32_t round = 0; round < 20000; ++round) sink = descend(round * 77, 12) + moved[0];
    return 0;
}
