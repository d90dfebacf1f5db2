/* Succeeds if the PAPI that the backend links counts instructions on this CPU. */
#include <papi.h>

int main(void) {
    int events = PAPI_NULL;
    long long instructions = 0;
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&events) != PAPI_OK ||
        PAPI_add_event(events, PAPI_TOT_INS) != PAPI_OK || PAPI_start(events) != PAPI_OK)
        return 1;
    /* The mock counts only page faults. */
    static volatile char fresh[1 << 16];
    for (unsigned at = 0; at < sizeof fresh; at += 4096) fresh[at] = 1;
    return PAPI_stop(events, &instructions) == PAPI_OK && instructions > 0 ? 0 : 1;
}
