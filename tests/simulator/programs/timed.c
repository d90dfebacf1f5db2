/* timed ACTION ROUNDS: loops whose cycles can be worked out on paper. */
#include "actions.h"

#include <stdlib.h>
#include <sys/mman.h>

static long rounds;
static char* data;

/* In `body`, %0 starts as `data` and %1 as 1. The loop adds one instruction and a branch. */
#define LOOP(body)                                          \
    char* pointer = data;                                   \
    long one = 1, left = rounds;                            \
    __asm__ volatile("1: " body "; dec %2; jnz 1b"          \
                     : "+r"(pointer), "+r"(one), "+r"(left) \
                     :                                      \
                     : "rax", "rcx", "rdi", "xmm0", "xmm1", "memory")

static void products(void) { LOOP("imul %1, %1; imul %1, %1"); }
static void cleared_products(void) { LOOP("xor %k1, %k1; imul %1, %1; imul %1, %1; nop"); }
static void choices(void) { LOOP("cmp %0, %1; cmovbe %0, %1; inc %1"); }
static void truths(void) { LOOP("cmp %0, %1; setb %%al; movzbl %%al, %k1"); }
static void nops(void) { LOOP(".rept 39; nop; .endr"); }
static void float_sums(void) { LOOP("addsd %%xmm1, %%xmm0"); }
static void fused_sums(void) { LOOP("vfmadd231sd %%xmm1, %%xmm1, %%xmm0"); }
static void sums_in_memory(void) { LOOP("movsd (%0), %%xmm0; addsd %%xmm1, %%xmm0; movsd %%xmm0, (%0)"); }
static void chase_in_l1(void) { LOOP("mov (%0), %%rax; add %%rax, %0"); }
static void fills(void) { LOOP("mov %0, %%rdi; mov $4096, %%ecx; xor %%eax, %%eax; rep stosb"); }
static void stream(void) { LOOP("mov (%0), %%rax; add $64, %0"); }
/* The work on one line overlaps that on the next, or else must follow it. */
static void worked_stream(void) { LOOP("mov (%0), %%rax; .rept 5; imul %%rax, %%rax; .endr; add $64, %0"); }
static void summed_stream(void) { LOOP("add (%0), %1; .rept 6; imul %1, %1; .endr; add $64, %0"); }

/* %1 becomes the next of 2^24 line numbers, in an order that no prefetcher follows. */
#define SCATTERED "imul $1664525, %1, %1; inc %1; mov %1, %%rcx; and $0xffffff, %%ecx; shl $6, %%rcx; "
static void lookups(void) { LOOP(SCATTERED "mov (%0, %%rcx), %%rax"); }
static void chase(void) { LOOP(SCATTERED "add (%0, %%rcx), %0"); }

/* 512 streams take turns, too many for a prefetcher to follow, and each load waits for the one before. */
static void many_streams(void) {
    LOOP(
        "inc %1; imul $167, %1, %%rcx; and $511, %%ecx; imul $0x10140, %%ecx, %%ecx; "
        "mov %1, %%rax; shr $9, %%rax; shl $6, %%rax; add %%rax, %%rcx; add (%0, %%rcx), %0");
}

/* 64 lines of one L1 set, in turn. */
#define ONE_SET "inc %1; mov %1, %%rcx; and $63, %%ecx; shl $12, %%ecx; "
static void set_loads(void) { LOOP(ONE_SET "mov (%0, %%rcx), %%rax"); }
static void set_stores(void) { LOOP(ONE_SET "mov (%0, %%rcx), %%rax; mov %%rax, (%0, %%rcx)"); }

#define BRANCH_ON(bit) "imul $1664525, %1, %1; inc %1; bt $" #bit ", %1; jc 2f; nop; 2: nop"
static void alternating_branches(void) { LOOP(BRANCH_ON(0)); }
static void random_branches(void) { LOOP(BRANCH_ON(40)); }

int main(int argc, char** argv) {
    static const struct Action actions[] = {{"products", products},
                                            {"cleared_products", cleared_products},
                                            {"choices", choices},
                                            {"truths", truths},
                                            {"nops", nops},
                                            {"float_sums", float_sums},
                                            {"fused_sums", fused_sums},
                                            {"sums_in_memory", sums_in_memory},
                                            {"chase_in_l1", chase_in_l1},
                                            {"fills", fills},
                                            {"stream", stream},
                                            {"worked_stream", worked_stream},
                                            {"summed_stream", summed_stream},
                                            {"lookups", lookups},
                                            {"chase", chase},
                                            {"many_streams", many_streams},
                                            {"set_loads", set_loads},
                                            {"set_stores", set_stores},
                                            {"alternating_branches", alternating_branches},
                                            {"random_branches", random_branches},
                                            {NULL, NULL}};
    if (argc != 3) return 2;
    rounds = strtol(argv[2], NULL, 10);
    data = mmap(NULL, 1L << 30, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return run_action(actions, argv[1]);
}
