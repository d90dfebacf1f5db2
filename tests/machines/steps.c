/* steps STEP...: does each step in turn.
 *   touch N             takes N page faults
 *   forks N             forks a large process N times
 *   cpu N               moves to that CPU
 *   begin, end          mark the region "work"; begin-all and end-all do so for the whole process
 *   count EVENT         exits with 3 unless the library can open the event */
#define _GNU_SOURCE
#include <countersign/countersign.h>

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../backends/programs/fresh_pages.h"

/* In batches, so that any number of faults takes little memory. */
static void touch(long pages) {
    for (; pages > 0; pages -= 100) touch_fresh_pages(pages < 100 ? pages : 100);
}

/* The children do nothing, but their memory takes long to free. */
static void fork_large(int times) {
    const size_t bytes = 100 << 20;
    if (mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
        exit(2);
    while (times-- > 0) {
        if (fork() == 0) _exit(0);
        wait(NULL);
    }
}

static void move_to(int cpu) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    if (sched_setaffinity(0, sizeof only, &only) != 0) exit(2);
}

static void open_and_close(const char* event) {
    countersign_counters* counters = countersign_open(event, NULL, 0);
    if (counters == NULL) exit(3);
    countersign_close(counters);
}

int main(int argc, char** argv) {
    (void)argc;
    for (char** step = argv + 1; *step; step++) {
        if (!strcmp(*step, "begin"))
            countersign_region_begin("work");
        else if (!strcmp(*step, "end"))
            countersign_region_end("work");
        else if (!strcmp(*step, "begin-all"))
            countersign_process_region_begin("work");
        else if (!strcmp(*step, "end-all"))
            countersign_process_region_end("work");
        else if (!strcmp(*step, "touch"))
            touch(atol(*++step));
        else if (!strcmp(*step, "forks"))
            fork_large(atoi(*++step));
        else if (!strcmp(*step, "cpu"))
            move_to(atoi(*++step));
        else
            open_and_close(*++step);
    }
    return 0;
}
