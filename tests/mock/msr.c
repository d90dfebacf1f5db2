/* Simulates /dev/cpu/N/msr, the only way Debian's LIKWID reaches counters.
 * The registers live in this process; no real one is read or written. */
#include "mock.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    PMC0 = 0xc1,
    PLATFORM_INFO = 0xce,
    EVENT_SELECT0 = 0x186,
    FIXED0 = 0x309,
    FIXED_CONTROL = 0x38d,
    GLOBAL_STATUS = 0x38e,
    GLOBAL_CONTROL = 0x38f,
    GLOBAL_STATUS_RESET = 0x390,
    RAPL_UNITS = 0x606,
    REGISTERS = 0x1000, /* higher addresses read 0 and ignore writes */
};
enum { GENERAL_COUNTERS = 4, MAX_CPUS = 1024, MAX_SOURCES = 256 };
#define SELECT_USER (1 << 16)
#define SELECT_OS (1 << 17)
#define SELECT_ENABLE (1 << 22)
#define COUNTER_MASK ((1ull << 48) - 1)

static struct cpu {
    int number;
    int file; /* an empty memfd: its inode identifies the descriptors handed out */
    struct stat identity;
    int sources[MAX_SOURCES], source_count; /* page-fault events */
    uint64_t faults_seen, registers[REGISTERS];
    bool dead;
}* cpus[MAX_CPUS];
static int cpu_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static long add_source(struct cpu* cpu, int tid) {
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof attr,
                                   .config = PERF_COUNT_SW_PAGE_FAULTS,
                                   .exclude_kernel = 1,
                                   .inherit = 1};
    if (cpu->source_count == MAX_SOURCES) die(2, "too many threads for the simulated MSR device");
    long fd = kernel(SYS_perf_event_open, (long)&attr, tid, cpu->number, -1, PERF_FLAG_FD_CLOEXEC, 0);
    if (fd >= 0) cpu->sources[cpu->source_count++] = (int)fd;
    return fd;
}

/* Watches this process's threads and their descendants on one CPU, or everything there. */
static long watch_faults(struct cpu* cpu) {
    const char* scope = setting("MOCK_INTEL_MSR_SCOPE");
    if (scope && !strcmp(scope, "cpu")) return add_source(cpu, -1);
    if (scope && *scope) die(2, "MOCK_INTEL_MSR_SCOPE must be cpu or unset");
    DIR* tasks = opendir("/proc/self/task");
    if (!tasks) return -errno;
    long result = -ESRCH;
    for (struct dirent* task; (task = readdir(tasks));)
        if (task->d_name[0] != '.') result = add_source(cpu, atoi(task->d_name));
    closedir(tasks);
    return cpu->source_count ? 0 : result;
}

/* Private to the process, unless a test wants processes to share an inode, as they do a real device's. */
static int device_file(int number) {
    const char* folder = setting("MOCK_INTEL_MSR_FOLDER");
    if (!folder) return memfd_create("mock-intel-msr", MFD_CLOEXEC);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/msr%d", folder, number);
    return (int)kernel(SYS_open, (long)path, O_RDWR | O_CREAT | O_CLOEXEC, 0600, 0, 0, 0);
}

static long open_locked(int number) {
    for (int i = 0; i < cpu_count; i++)
        if (cpus[i]->number == number) return kernel(SYS_dup, cpus[i]->file, 0, 0, 0, 0, 0);
    struct cpu* cpu =
        mmap(NULL, sizeof *cpu, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (cpu == MAP_FAILED || cpu_count == MAX_CPUS) return -ENOMEM;
    cpu->number = number;
    long result = watch_faults(cpu);
    if (result < 0) {
        munmap(cpu, sizeof *cpu);
        return result == -EINVAL ? -ENOENT : result; /* EINVAL: no such CPU */
    }
    cpu->file = device_file(number);
    fstat(cpu->file, &cpu->identity);
    cpu->dead = current_fault() == FAULT_DEAD;
    const char* select = setting("MOCK_INTEL_SELECT");
    for (int i = 0; select && i < GENERAL_COUNTERS; i++) cpu->registers[EVENT_SELECT0 + i] = strtoull(select, NULL, 0);
    cpu->registers[PLATFORM_INFO] = 30 << 8; /* 30 x 100 MHz */
    cpu->registers[RAPL_UNITS] = 0xa0e03;
    cpu->registers[GLOBAL_CONTROL] = 7ull << 32 | 15;
    cpus[cpu_count] = cpu;
    __atomic_add_fetch(&cpu_count, 1, __ATOMIC_RELEASE);
    return kernel(SYS_dup, cpu->file, 0, 0, 0, 0, 0);
}

int msr_open(int number) {
    if (current_fault() == FAULT_DENIED) return (int)with_errno(-EACCES);
    pthread_mutex_lock(&lock);
    long fd = open_locked(number);
    pthread_mutex_unlock(&lock);
    return (int)with_errno(fd);
}

/* A counter that wraps sets its `flag` in the status register. */
static void count(struct cpu* cpu, size_t counter, size_t flag, uint64_t events) {
    const uint64_t sum = cpu->registers[counter] + events;
    cpu->registers[counter] = sum & COUNTER_MASK;
    if (sum > COUNTER_MASK && !setting("MOCK_INTEL_NO_OVERFLOW_FLAGS")) cpu->registers[GLOBAL_STATUS] |= 1ull << flag;
}

/* Credits the faults since the last access to every counter that is running. */
static void advance(struct cpu* cpu) {
    static const unsigned fixed[] = {0x00c0, 0x003c, 0x0300};
    uint64_t *r = cpu->registers, total = 0;
    for (int i = 0; i < cpu->source_count; i++) {
        uint64_t value = 0;
        kernel(SYS_read, cpu->sources[i], (long)&value, sizeof value, 0, 0, 0);
        total += value;
    }
    uint64_t faults = total - cpu->faults_seen;
    cpu->faults_seen = total;
    if (!faults || cpu->dead) return;
    for (size_t i = 0; i < GENERAL_COUNTERS; i++) {
        uint64_t select = r[EVENT_SELECT0 + i];
        if (!(r[GLOBAL_CONTROL] >> i & 1) || !(select & SELECT_ENABLE)) continue;
        count(cpu, PMC0 + i, i, faults * weight_of(select & 0xffff, select & SELECT_USER, select & SELECT_OS));
    }
    for (size_t i = 0; i < COUNT(fixed); i++) {
        uint64_t rings = r[FIXED_CONTROL] >> 4 * i;
        if (!(r[GLOBAL_CONTROL] >> (32 + i) & 1)) continue;
        count(cpu, FIXED0 + i, 32 + i, faults * weight_of(fixed[i], rings & 2, rings & 1));
    }
}

static struct cpu* cpu_of(int fd, size_t size) {
    struct stat file;
    if (!cpu_count || size != 8 || kernel(SYS_fstat, fd, (long)&file, 0, 0, 0, 0) < 0) return NULL;
    for (int i = 0; i < cpu_count; i++)
        if (cpus[i]->identity.st_ino == file.st_ino && cpus[i]->identity.st_dev == file.st_dev) return cpus[i];
    return NULL;
}

EXPORT ssize_t pread(int fd, void* out, size_t size, off_t address) {
    struct cpu* cpu = cpu_of(fd, size);
    if (!cpu) return REAL(pread)(fd, out, size, address);
    pthread_mutex_lock(&lock);
    advance(cpu);
    uint64_t value = (uint64_t)address < REGISTERS ? cpu->registers[address] : 0;
    pthread_mutex_unlock(&lock);
    memcpy(out, &value, size);
    return (ssize_t)size;
}

EXPORT ssize_t pwrite(int fd, const void* in, size_t size, off_t address) {
    struct cpu* cpu = cpu_of(fd, size);
    if (!cpu) return REAL(pwrite)(fd, in, size, address);
    uint64_t value;
    memcpy(&value, in, size);
    pthread_mutex_lock(&lock);
    advance(cpu);
    if (address == GLOBAL_STATUS_RESET)
        cpu->registers[GLOBAL_STATUS] &= ~value;
    else if ((uint64_t)address < REGISTERS && address != GLOBAL_STATUS)
        cpu->registers[address] = value;
    pthread_mutex_unlock(&lock);
    if (value && address >= EVENT_SELECT0 && address < EVENT_SELECT0 + GENERAL_COUNTERS)
        log_line("event_select counter=%ld config=0x%lx value=0x%lx cpu=%d\n", address - EVENT_SELECT0, value & 0xffff,
                 value, cpu->number);
    return (ssize_t)size;
}

EXPORT ssize_t pread64(int, void*, size_t, off64_t) __attribute__((alias("pread")));
EXPORT ssize_t pwrite64(int, const void*, size_t, off64_t) __attribute__((alias("pwrite")));
