// Parts of a program that share their code. In a 32 KiB cache each round misses 4,096 times.
#include <countersign/countersign.h>
#include <pthread.h>
#include <string.h>
#include <valgrind/callgrind.h>

enum { bytes = 1 << 18 };
static volatile char setup_data[bytes];
static volatile char solve_data[bytes / 2 * 3];

__attribute__((noinline)) void sweep(volatile char* data, int rounds) {
    while (rounds-- > 0)
        for (int i = 0; i < bytes; i += 64) data[i] |= 1;
}

__attribute__((noinline)) void solve(int rounds) {
    sweep(solve_data, rounds);
    __asm__ volatile("");
}

static void* solve_twice(void* unused) {
    solve(2);
    return unused;
}

static void beside_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, solve_twice, NULL);
    pthread_join(thread, NULL);
}

static void with_markers(void) {
    countersign_region_begin("solve");
    solve(10);
    countersign_region_begin("overlap");
    solve(1);
    beside_thread();
    countersign_region_end("solve");
    sweep(setup_data, 4);
    countersign_region_end("overlap");
    countersign_process_region_begin("threads");
    beside_thread();
    countersign_process_region_end("threads");
}

static void with_requests(void) {
    CALLGRIND_START_INSTRUMENTATION;
    solve(1);
    CALLGRIND_ZERO_STATS;
    solve(10);
    CALLGRIND_STOP_INSTRUMENTATION;
    solve(2);
    CALLGRIND_DUMP_STATS_AT("bench");
    for (int i = 0; i < 3; ++i) {
        CALLGRIND_TOGGLE_COLLECT;
        solve(1);
        CALLGRIND_TOGGLE_COLLECT;
        solve(1);
    }
}

int main(int count, char** arguments) {
    sweep(setup_data, 20);
    if (count > 1 && strcmp(arguments[1], "requests") == 0)
        with_requests();
    else
        with_markers();
    sweep(setup_data, 1);
}
