/* layouts SCENE [ROUNDS]: data whose sizes, fields, line use and reuse can be worked out by hand. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SCENE __attribute__((noinline))

enum { count = 1 << 13 };
struct particle {
    long x;
    char name[108];
    long mass;
};
struct pair {
    int key;
    int value;
};
static volatile long sink;
static _Alignas(64) volatile struct pair pairs[4 * count];
static volatile struct particle* volatile kept[count];

static volatile struct particle* make_particles(void) {
    volatile struct particle* particles = aligned_alloc(sizeof *particles, count * sizeof *particles); /* all */
    return particles;
}

/* 8 bytes of each of 16,384 lines, in 1 MiB. */
SCENE static void weigh(const volatile struct particle* particles, long rounds) {
    while (rounds-- > 0)
        for (long i = 0; i < count; ++i) sink += particles[i].x * particles[i].mass;
}

/* Half of each of 4,096 lines, in 256 KiB. */
SCENE static void add_keys(long rounds) {
    while (rounds-- > 0)
        for (long i = 0; i < 4L * count; ++i) sink += pairs[i].key;
}

/* 300 blocks are live at most, of 3,000. */
SCENE static void churn(void) {
    for (int round = 0; round < 10; ++round) {
        for (int i = 0; i < 300; ++i) {
            volatile struct particle* one = malloc(sizeof *one); /* one */
            one->x = one->mass = i;
            kept[i] = one;
        }
        for (int i = 0; i < 300; ++i) free((void*)kept[i]);
    }
}

SCENE static void grow(void) {
    volatile char* text = NULL;
    for (size_t bytes = 1024; bytes <= 1 << 20; bytes *= 2) {
        char* const longer = realloc((void*)text, bytes); /* grown */
        if (longer == NULL) abort();
        text = longer;
        for (size_t i = 0; i < bytes; i += 64) text[i] = 1;
    }
    free((void*)text);
}

int main(int argc, char** argv) {
    const char* const scene = argv[1];
    const long rounds = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    if (strcmp(scene, "blocks") == 0) return churn(), grow(), 0;
    volatile struct particle* const particles = make_particles();
    if (strcmp(scene, "fork") == 0 && fork() != 0) wait(NULL);
    weigh(particles, rounds);
    add_keys(rounds);
    if (strcmp(scene, "killed") == 0 && fork() == 0) kill(getppid(), SIGKILL);
    if (strcmp(scene, "killed") == 0) sleep(1);
    return 0;
}
