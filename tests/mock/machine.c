/* The machine that the launcher's settings describe. */
#include "mock.h"

#include <sys/sysinfo.h>

uint64_t number_setting(const char* name) {
    const char* text = setting(name);
    return text ? strtoull(text, NULL, 0) : 0;
}

bool has_setting(const char* name, const char* value) {
    const char* text = setting(name);
    return text && !strcmp(text, value);
}

/* Takes the next "N" or "FIRST-LAST" off a list; false at its end, or at a word. */
static bool take_range(const char** list, unsigned* first, unsigned* last) {
    char* end = NULL;
    if (!*list) return false;
    *first = *last = strtoul(*list, &end, 0);
    if (end == *list) return false;
    if (*end == '-') *last = strtoul(end + 1, &end, 0);
    *list = *end == ',' ? end + 1 : end;
    return true;
}

int place_in(const char* name, unsigned number) {
    const char* list = setting(name);
    unsigned first, last;
    for (int place = 0; take_range(&list, &first, &last); place++)
        if (first <= number && number <= last) return place;
    return -1;
}

int generic_encoding(unsigned config) {
    const char* list = setting("MOCK_INTEL_GENERIC");
    unsigned first, last;
    for (unsigned place = 0; take_range(&list, &first, &last); place++)
        if (place == config) return (int)first;
    return -1;
}

uint64_t counters_for(unsigned encoding, enum core_type type) {
    const unsigned code = encoding & 0xff;
    uint64_t general =
        (1ull << number_setting(type == SMALL_CORE ? "MOCK_INTEL_SMALL_COUNTERS" : "MOCK_INTEL_COUNTERS")) - 1;
    if (type == BIG_CORE && place_in("MOCK_INTEL_LOW_COUNTERS", code) >= 0) general &= 0xf;
    const int fixed = place_in("MOCK_INTEL_FIXED", encoding);
    if (fixed < 0) return general;
    return 1ull << (32 + fixed) | (code ? general : 0);
}

EXPORT int get_nprocs_conf(void) {
    const int possible = (int)number_setting("MOCK_INTEL_POSSIBLE_CPUS");
    return possible ? possible : REAL(get_nprocs_conf)();
}
