/* Preloaded, it makes any LIKWID refuse GENERIC_EVENT, as 5.4 and later do. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <string.h>

__attribute__((visibility("default"))) int perfmon_addEventSet(const char* events) {
    if (strstr(events, "GENERIC_EVENT")) return -EINVAL;
    int (*real)(const char*) = NULL;
    *(void**)&real = dlsym(RTLD_NEXT, "perfmon_addEventSet");
    return real(events);
}
