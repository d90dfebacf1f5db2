/* Settings taken from the environment: weights, fault mode and the log. */
#include "mock.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

enum { UNKNOWN_WEIGHT = 3 };

static const struct {
    unsigned encoding, weight;
} defaults[] = {
    {0x00c0, 10000}, /* instructions */
    {0x003c, 20000}, /* core cycles */
    {0x0300, 15000}, /* reference cycles */
    {0x412e, 70},    /* last-level cache misses */
    {0x4f2e, 110},   /* last-level cache references */
    {0x20d1, 50},    /* retired loads that missed L3 */
    {0x01b7, 90},    /* offcore response, whatever config1 says */
    {0x02d4, 40},    /* Sandy Bridge: loads that missed L3 */
    {0x04d1, 130},   /* loads that hit L3 */
    {0x02d1, 300},   /* loads that hit L2 */
    {0x02d2, 17},    /* loads that hit L3, snoop hit */
    {0x04d2, 11},    /* loads that hit L3, snoop hit a modified line */
    {0x0324, 600},   /* Sandy Bridge: L2 demand data reads */
};

void die(int status, const char* message) {
    dprintf(STDERR_FILENO, "mock-intel: %s\n", message);
    _exit(status);
}

/* PCM empties its environment as it starts, so the first call keeps a copy. */
const char* setting(const char* name) {
    static char kept[8192];
    if (!kept[0]) {
        char* end = kept;
        for (char** entry = environ; entry && *entry; entry++) {
            if (strncmp(*entry, "MOCK_INTEL_", strlen("MOCK_INTEL_")) != 0) continue;
            if (strlen(*entry) + 2 > (size_t)(kept + sizeof kept - end)) die(2, "the settings are too long");
            end = stpcpy(end, *entry) + 1;
        }
    }
    const size_t length = strlen(name);
    for (const char* entry = kept; *entry; entry += strlen(entry) + 1)
        if (!strncmp(entry, name, length) && entry[length] == '=') return entry + length + 1;
    return NULL;
}

enum fault current_fault(void) {
    static const char* const names[] = {"", "dead", "multiplex", "never", "denied"};
    const char* name = setting("MOCK_INTEL_FAULT");
    for (size_t i = 0; i < COUNT(names); i++)
        if (!strcmp(name ? name : "", names[i])) return i;
    die(2, "MOCK_INTEL_FAULT must be dead, multiplex, never or denied");
}

/* Parses one number of MOCK_INTEL_WEIGHTS and the separator after it. */
static uint64_t take_number(const char** text, int base, uint64_t limit, char separator) {
    char* end;
    uint64_t value = strtoull(*text, &end, base);
    if (end == *text || value > limit || (*end != separator && (*end || separator == '=')))
        die(2, "MOCK_INTEL_WEIGHTS must look like 0x412e=71,0x02d4=5");
    *text = *end ? end + 1 : end;
    return value;
}

uint64_t weight_of(unsigned encoding, bool user, bool os) {
    uint64_t weight = UNKNOWN_WEIGHT;
    for (size_t i = 0; i < COUNT(defaults); i++)
        if (defaults[i].encoding == encoding) weight = defaults[i].weight;
    for (const char* text = setting("MOCK_INTEL_WEIGHTS"); text && *text;) {
        uint64_t key = take_number(&text, 16, 0xffff, '=');
        uint64_t value = take_number(&text, 10, UINT32_MAX, ',');
        if (key == encoding) weight = value;
    }
    if (place_in("MOCK_INTEL_FILTERED", encoding) >= 0) return 0;
    return (user ? weight : 0) + os;
}

/* One appending write per line, so that processes can share the file. */
void log_line(const char* format, ...) {
    const char* path = setting("MOCK_INTEL_LOG");
    if (!path || !*path) return;
    char line[512];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    long fd = kernel(SYS_open, (long)path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666, 0, 0, 0);
    if (fd < 0) die(2, "cannot write to MOCK_INTEL_LOG");
    kernel(SYS_write, fd, (long)line, (long)strlen(line), 0, 0, 0);
    kernel(SYS_close, fd, 0, 0, 0, 0, 0);
}

/* Rejects bad settings before the command starts. */
__attribute__((constructor)) static void check_settings(void) {
    current_fault();
    weight_of(0, true, false);
    log_line("%s", "");
}
