// Each build has its loop in a function of another NAME, at the same place. It stores to each of 4,096 pages once.
#include <unistd.h>

#ifndef NAME
#define NAME unnamed
#endif

static volatile char pages[1 << 24];

__attribute__((noinline)) static void NAME(void) {
    for (int i = 0; i < 1 << 24; i += 4096) pages[i] = 1;
}

void entry(void) {
    NAME();
    // A sampler must open the file while it is there.
    usleep(200000);
}

int main(void) { entry(); }
