// One loop faults on fresh pages beneath several callers. It takes so few that no sample's stack is lost.
#include <signal.h>

#define CALLED __attribute__((noipa))
// Keeps the call before it from being a jump, and `local` from being optimised away.
#define KEEP(local) __asm__ volatile("" : : "r"(local) : "memory")

static volatile char pages[256][4096];

CALLED void touch(int count) {
    static int used = 1;
    char frame[64];
    KEEP(frame);
    while (count-- > 0) pages[used++][0] = 1;
    KEEP(frame);
}

CALLED void small(void) {
    touch(40);
    KEEP(0);
}

// With both, the compiler keeps the caller's stack pointer in memory.
CALLED void aligned(int bytes) {
    _Alignas(128) char fixed[128];
    char varying[bytes];
    touch(80);
    KEEP(fixed);
    KEEP(varying);
}

CALLED void large(void) {
    aligned(100);
    KEEP(0);
}

CALLED void handler(int signal) {
    touch(50);  // NOLINT(*-signal-handler,cert-sig30-c)
    KEEP(signal);
}

CALLED void deep(void) {
    char frame[20000];
    touch(60);
    KEEP(frame);
}

int main(void) {
    small();
    large();
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
    deep();
    KEEP(0);
}
