/* Rewrites /proc/cpuinfo into memory, so that any model can be chosen without a file being left anywhere. */
#include "mock.h"

#include <stdio.h>
#include <sys/mman.h>

static bool has_key(const char* line, const char* key) {
    const size_t length = strlen(key);
    return !strncmp(line, key, length) && line[length] == '\t';
}

static void write_line(int file, char* line) {
    static const char* const fixed[][2] = {
        {"stepping", "9"}, {"model name", BRAND}, {"cpu MHz", "3000.000"}, {"cpuid level", "22"}};
    for (size_t i = 0; i < COUNT(fixed); i++) {
        if (!has_key(line, fixed[i][0])) continue;
        dprintf(file, "%s\t: %s\n", fixed[i][0], fixed[i][1]);
        return;
    }
    if (has_key(line, "vendor_id")) {
        dprintf(file, "vendor_id\t: %s\n", setting("MOCK_INTEL_VENDOR"));
    } else if (has_key(line, "cpu family")) {
        dprintf(file, "cpu family\t: %lu\n", number_setting("MOCK_INTEL_FAMILY"));
    } else if (has_key(line, "model")) {
        dprintf(file, "model\t\t: %lu\n", number_setting("MOCK_INTEL_MODEL"));
    } else if (has_key(line, "flags")) {
        static const char flag[] = " hypervisor";
        char* found = strstr(line, flag);
        if (found) memmove(found, found + strlen(flag), strlen(found + strlen(flag)) + 1);
        dprintf(file, "%.*s arch_perfmon%s\n", (int)strcspn(line, "\n"), line,
                has_setting("MOCK_INTEL_HYPERVISOR", "1") ? flag : "");
    } else {
        dprintf(file, "%s", line);
    }
}

int mock_cpuinfo(void) {
    FILE* real = REAL(fopen)("/proc/cpuinfo", "re");
    const int file = memfd_create("mock-intel-cpuinfo", MFD_CLOEXEC);
    if (real && file >= 0) {
        char* line = NULL;
        for (size_t room = 0; getline(&line, &room, real) > 0;) write_line(file, line);
        free(line);
    }
    if (real) fclose(real);
    return file;
}
