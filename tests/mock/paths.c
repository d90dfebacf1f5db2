/* Redirects the files that describe the CPU to the tree that make-root wrote. */
#include "mock.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

static const char* const prefixes[] = {
    "/proc/sys/kernel/nmi_watchdog", "/sys/bus/event_source/devices", "/sys/devices/cpu", "/dev/cpu/",
    "/sys/devices/system/cpu/smt/active", "/sys/devices/system/cpu/cpu0/regs",
    /* Placeholders or absent: tools that believe the mock must not reach real registers. */
    "/dev/msr", "/dev/mem", "/proc/bus/pci", "/sys/firmware/acpi/tables/MCFG", "/sys/module/msr", "/sys/fs/resctrl"};

enum { PATH_SIZE = 1024 };

/* What a redirected path needs for as long as the hook runs. */
struct detour {
    char path[PATH_SIZE];
    int file;
};

static void end_detour(const struct detour* detour) {
    if (detour->file >= 0) kernel(SYS_close, detour->file, 0, 0, 0, 0, 0);
}

static bool is_mocked(const char* path) {
    for (size_t i = 0; i < COUNT(prefixes); i++)
        if (!strncmp(path, prefixes[i], strlen(prefixes[i]))) return true;
    return !strcmp(path, "/proc/sys/kernel/perf_event_paranoid") && setting("MOCK_INTEL_PARANOID");
}

static const char* redirect(const char* path, struct detour* detour) {
    char* buffer = detour->path;
    detour->file = -1;
    if (path && !strcmp(path, "/proc/cpuinfo")) {
        detour->file = mock_cpuinfo();
        snprintf(buffer, PATH_SIZE, "/proc/thread-self/fd/%d", detour->file);
        return buffer;
    }
    if (!path || !is_mocked(path)) return path;
    const char* root = setting("MOCK_INTEL_ROOT");
    if (!root) die(2, "MOCK_INTEL_ROOT is missing from the environment");
    return snprintf(buffer, PATH_SIZE, "%s%s", root, path) < PATH_SIZE ? buffer : "";
}

/* The N of /dev/cpu/N/msr, or -1. */
static int msr_cpu(const char* path) {
    if (!path || strncmp(path, "/dev/cpu/", 9) != 0) return -1;
    char* end;
    long cpu = strtol(path + 9, &end, 10);
    return end != path + 9 && !strcmp(end, "/msr") ? (int)cpu : -1;
}

#define HOOK(type, name, params, ...)                              \
    EXPORT type name params {                                      \
        __attribute__((cleanup(end_detour))) struct detour detour; \
        path = redirect(path, &detour);                            \
        return REAL(name)(__VA_ARGS__);                            \
    }

#define HOOK_OPEN(name, params, ...)                                                                  \
    EXPORT int name params {                                                                          \
        va_list args;                                                                                 \
        va_start(args, flags);                                                                        \
        mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(args, mode_t) : 0; \
        va_end(args);                                                                                 \
        if (msr_cpu(path) >= 0) return msr_open(msr_cpu(path));                                       \
        __attribute__((cleanup(end_detour))) struct detour detour;                                    \
        path = redirect(path, &detour);                                                               \
        return REAL(name)(__VA_ARGS__, mode);                                                         \
    }

HOOK_OPEN(open, (const char* path, int flags, ...), path, flags)
HOOK_OPEN(open64, (const char* path, int flags, ...), path, flags)
HOOK_OPEN(openat, (int dir, const char* path, int flags, ...), dir, path, flags)
HOOK_OPEN(openat64, (int dir, const char* path, int flags, ...), dir, path, flags)

/* What _FORTIFY_SOURCE builds call. */
EXPORT int __open_2(const char* path, int flags) { return open(path, flags, 0); }
EXPORT int __open64_2(const char* path, int flags) { return open(path, flags, 0); }
EXPORT int __openat_2(int dir, const char* path, int flags) { return openat(dir, path, flags, 0); }
EXPORT int __openat64_2(int dir, const char* path, int flags) { return openat(dir, path, flags, 0); }

HOOK(FILE*, fopen, (const char* path, const char* mode), path, mode)
HOOK(FILE*, fopen64, (const char* path, const char* mode), path, mode)
HOOK(DIR*, opendir, (const char* path), path)
HOOK(int, access, (const char* path, int mode), path, mode)
HOOK(int, euidaccess, (const char* path, int mode), path, mode)
HOOK(int, eaccess, (const char* path, int mode), path, mode)
HOOK(int, faccessat, (int dir, const char* path, int mode, int flags), dir, path, mode, flags)
HOOK(int, stat, (const char* path, struct stat* out), path, out)
HOOK(int, stat64, (const char* path, struct stat64* out), path, out)
HOOK(int, lstat, (const char* path, struct stat* out), path, out)
HOOK(int, lstat64, (const char* path, struct stat64* out), path, out)
HOOK(int, fstatat, (int dir, const char* path, struct stat* out, int flags), dir, path, out, flags)
HOOK(int, fstatat64, (int dir, const char* path, struct stat64* out, int flags), dir, path, out, flags)
HOOK(int, statx, (int dir, const char* path, int flags, unsigned mask, struct statx* out), dir, path, flags, mask, out)
HOOK(int, scandir,
     (const char* path, struct dirent*** out, int (*keep)(const struct dirent*),
      int (*order)(const struct dirent**, const struct dirent**)),
     path, out, keep, order)
HOOK(int, scandir64,
     (const char* path, struct dirent64*** out, int (*keep)(const struct dirent64*),
      int (*order)(const struct dirent64**, const struct dirent64**)),
     path, out, keep, order)
