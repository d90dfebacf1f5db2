/* Succeeds if the LIKWID that the backend links is built for perf_event. */
#include <likwid.h>

int main(void) { return init_configuration() == 0 && get_configuration()->daemonMode == ACCESSMODE_PERF ? 0 : 1; }
