/* Touches 1,000 fresh pages in each of two calls of the region "work", marked for LIKWID or else for PAPI. */
#include "fresh_pages.h"

#ifdef LIKWID_PERFMON
#include <likwid-marker.h>

int main(void) {
    LIKWID_MARKER_INIT;
    LIKWID_MARKER_REGISTER("work");
    for (int call = 0; call < 2; ++call) {
        LIKWID_MARKER_START("work");
        touch_fresh_pages(1000);
        LIKWID_MARKER_STOP("work");
    }
#ifdef LIKWID_MARKER_WRITE_FILE
    LIKWID_MARKER_WRITE_FILE("regions.txt");
#endif
    LIKWID_MARKER_CLOSE;
    return 0;
}
#else
#include <papi.h>

int main(void) {
    for (int call = 0; call < 2; ++call) {
        if (PAPI_hl_region_begin("work") != PAPI_OK) return 1;
        touch_fresh_pages(1000);
        if (PAPI_hl_region_end("work") != PAPI_OK) return 1;
    }
    return PAPI_hl_stop();
}
#endif
