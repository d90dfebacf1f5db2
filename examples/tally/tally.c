/* Two threads each count the odd numbers in their half of a series, into counters that lie side by side. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { numbers = 2000000, workers = 2 };

static _Alignas(64) atomic_long odd[workers];

static void* count_odd(void* counter) {
    unsigned number = (unsigned)((atomic_long*)counter - odd);
    for (int i = 0; i < numbers / workers; ++i) {
        number = number * 1664525 + 1013904223;
        *(atomic_long*)counter += number >> 20 & 1;
    }
    return NULL;
}

int main(void) {
    pthread_t threads[workers];
    for (int i = 0; i < workers; ++i) pthread_create(&threads[i], NULL, count_odd, &odd[i]);
    for (int i = 0; i < workers; ++i) pthread_join(threads[i], NULL);
    printf("%ld\n", odd[0] + odd[1]);
}
