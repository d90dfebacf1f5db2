/* Preloaded, it does what PCM does from release 202409 on: it drops every variable but PCM's own. */
#include <string.h>

extern char** environ;

__attribute__((constructor)) static void erase_environment(void) {
    char** kept = environ;
    for (char** entry = environ; *entry; entry++)
        if (!strncmp(*entry, "PCM_", strlen("PCM_"))) *kept++ = *entry;
    *kept = NULL;
}
