/* Opens hardware events as the kernel's page-fault event, and refuses what the machine's kernel would.
 * ioctl, mmap and close need no hook: the descriptors are real. */
#include "events.h"

#include <stdarg.h>
#include <sys/sysinfo.h>

enum { SMALL_CORE_PMU = 1000 }; /* the type that make-root gives cpu_atom */

static bool is_hardware(const struct perf_event_attr* attr) {
    return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE || attr->type == PERF_TYPE_RAW ||
           attr->type == SMALL_CORE_PMU;
}

/* umask << 8 | event of a hardware, cache or raw event; -1 if there is no such event. */
static int encoding_of(const struct perf_event_attr* attr) {
    uint32_t config = attr->config;
    if (attr->type == PERF_TYPE_HARDWARE) return generic_encoding(config);
    if (attr->type != PERF_TYPE_HW_CACHE) return (int)(config & 0xffff);
    unsigned cache = config & 0xff, op = config >> 8 & 0xff, miss = config >> 16;
    if (cache >= PERF_COUNT_HW_CACHE_MAX || op >= PERF_COUNT_HW_CACHE_OP_MAX || miss > 1) return -1;
    if (cache == PERF_COUNT_HW_CACHE_L1D && op == PERF_COUNT_HW_CACHE_OP_READ) return miss ? 0x0151 : 0x81d0;
    return cache == PERF_COUNT_HW_CACHE_LL ? 0x01b7 : 0;
}

/* On a hybrid machine, binds the real event to the one CPU of its type, so that it runs only while its task is there.
 */
static long choose_core_type(const struct perf_event_attr* attr, struct event* event, int* cpu) {
    const bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
    event->type =
        (is_generic ? attr->config >> PERF_PMU_TYPE_SHIFT : attr->type) == SMALL_CORE_PMU ? SMALL_CORE : BIG_CORE;
    if (!has_setting("MOCK_INTEL_SMALL_CPUS", "1")) {
        if (event->type == BIG_CORE) return 0;
        return has_setting("MOCK_INTEL_SMALL_CPUS", "none") ? -ENOMEM : -ENOENT;
    }
    const int own = event->type == SMALL_CORE;
    if (*cpu >= 0 && *cpu != own) return -ENOENT;
    *cpu = own;
    return 0;
}

/* Makes `attr` the page-fault event that stands in for it, or gives the kernel's error. */
static long translate(struct perf_event_attr* attr, struct event* event, const struct event* leader, int* cpu) {
    const int encoding = encoding_of(attr);
    event->fault = current_fault();
    if (event->fault == FAULT_DENIED) return -EACCES;
    if (encoding < 0) return -ENOENT;
    const long error = choose_core_type(attr, event, cpu);
    if (error) return error;
    if (attr->precise_ip && has_setting("MOCK_INTEL_PEBS", "none")) return -EOPNOTSUPP;

    event->counters = counters_for(encoding, event->type);
    if (leader && leader->counters && (leader->type != event->type || !could_join(leader->id, event->counters)))
        return -EINVAL;
    event->weight = weight_of(encoding, !attr->exclude_user, !attr->exclude_kernel);
    const bool lacks_pebs = attr->precise_ip && place_in("MOCK_INTEL_PEBS", encoding & 0xff) < 0;
    if (attr->sample_period && !attr->freq && (lacks_pebs || !event->weight)) attr->sample_period = INT64_MAX;
    attr->type = PERF_TYPE_SOFTWARE;
    attr->config = PERF_COUNT_SW_PAGE_FAULTS;
    attr->config1 = attr->config2 = attr->precise_ip = attr->exclude_user = 0;
    return 0;
}

static long open_event(struct perf_event_attr* attr, int pid, int cpu, int group, long flags) {
    if (number_setting("MOCK_INTEL_PARANOID") > 2) return -EACCES;
    const struct event* leader = event_by_fd(group);
    struct event event = {.leader = leader ? leader->id : 0,
                          .task = pid ? pid : gettid(),
                          .cpu = cpu,
                          .format = attr->read_format,
                          .weight = 1,
                          .pinned = attr->pinned,
                          .inherits = attr->inherit};
    attr->read_format |= PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

    const int real_cpus = REAL(get_nprocs_conf)();
    if (cpu >= real_cpus && cpu < get_nprocs_conf()) { /* offline: a task's event opens, and never runs */
        if (pid < 0) return -ENODEV;
        cpu = 0;
        attr->disabled = 1;
        attr->enable_on_exec = 0;
    }
    if (is_hardware(attr)) {
        const long error = translate(attr, &event, leader, &cpu);
        if (error) return error;
        if (!attr->exclude_kernel) { /* the kernel still decides who may ask for this */
            long probe = kernel(SYS_perf_event_open, (long)attr, pid, cpu, group, flags, 0);
            if (probe < 0) return probe;
            kernel(SYS_close, probe, 0, 0, 0, 0, 0);
            attr->exclude_kernel = 1;
        }
    }

    long fd = kernel(SYS_perf_event_open, (long)attr, pid, cpu, group, flags, 0);
    if (fd >= 0) add_event((int)fd, event);
    return fd;
}

static long open_and_log(const struct perf_event_attr* asked, int pid, int cpu, int group, long flags) {
    union {
        struct perf_event_attr attr;
        char room[512]; /* for callers built with newer headers */
    } copy = {.room = {0}};
    size_t size = asked->size ? asked->size : PERF_ATTR_SIZE_VER0;
    if (size > sizeof copy) return -E2BIG;
    memcpy(&copy, asked, size);
    long fd = open_event(&copy.attr, pid, cpu, group, flags);
    log_line(
        "perf_event_open type=%u config=0x%llx config1=0x%llx exclude_user=%d exclude_kernel=%d "
        "exclude_hv=%d inherit=%d pid=%d cpu=%d group_fd=%d result=%ld precise_ip=%d pinned=%d\n",
        asked->type, asked->config, asked->config1, asked->exclude_user, asked->exclude_kernel, asked->exclude_hv,
        asked->inherit, pid, cpu, group, fd, asked->precise_ip, asked->pinned);
    return fd;
}

EXPORT long syscall(long number, ...) {
    long a[6];
    va_list args;
    va_start(args, number);
    for (size_t i = 0; i < COUNT(a); i++) a[i] = va_arg(args, long);
    va_end(args);
    if (number == SYS_perf_event_open && a[0])
        return with_errno(open_and_log((void*)a[0], (int)a[1], (int)a[2], (int)a[3], a[4]));
    return with_errno(kernel(number, a[0], a[1], a[2], a[3], a[4], a[5]));
}
