/* Weights what is read from an event, and leaves out what happened while its group was off the PMU. */
#include "events.h"

enum { MAX_GROUP = 64 };

/* The faults that `event` saw while it was on the PMU, given the real event's totals. Its turns are taken to have been
 * the same since the last read, and the faults to have come evenly. */
static uint64_t catch_up(struct event* event, struct turns turns, uint64_t faults, uint64_t running_ns) {
    if (turns.length < turns.cycle && running_ns > event->seen_ns) {
        if (faults < event->seen_faults) event->seen_faults = event->missed_faults = 0; /* it was reset */
        const uint64_t passed_ns = running_ns - event->seen_ns;
        const uint64_t off_ns = passed_ns - (time_on_pmu(turns, running_ns) - time_on_pmu(turns, event->seen_ns));
        event->missed_faults += (uint64_t)((unsigned __int128)(faults - event->seen_faults) * off_ns / passed_ns);
        event->missed_ns += off_ns;
    }
    event->seen_faults = faults;
    event->seen_ns = running_ns;
    return faults - event->missed_faults;
}

static uint64_t with_fault(uint64_t amount, enum fault fault) {
    return fault == FAULT_NEVER ? 0 : fault == FAULT_MULTIPLEX ? amount / 2 : amount;
}

/* The real record is  value enabled running id [lost]  for one event, and  nr enabled running {value id [lost]}...  for
 * a group. The caller gets the parts that it asked for. */
static long read_event(int fd, struct event* event, void* out, size_t size) {
    uint64_t words[3 + 3 * MAX_GROUP];
    const long bytes = kernel(SYS_read, fd, (long)words, sizeof words, 0, 0, 0);
    if (bytes <= 0) return bytes;
    const struct turns turns = turns_of(event);
    if (event->lost_pmu) return 0;

    const bool is_group = event->format & PERF_FORMAT_GROUP;
    const size_t end = bytes / 8, stride = (end - 3) / (is_group ? words[0] : 1);
    const uint64_t real_ns = words[2];
    const bool loses_time = event->counters && event->inherits && has_setting("MOCK_INTEL_LOSES_TIME", "1");
    const uint64_t enabled_ns = loses_time ? real_ns : words[1];
    enum fault fault = event->fault;
    for (size_t i = 3; i < end; i += stride) {
        struct event* member = is_group ? event_by_id(words[i + 1]) : event;
        uint64_t* value = &words[is_group ? i : 0];
        if (!member) continue;
        *value = member->fault == FAULT_DEAD ? 0 : catch_up(member, turns, *value, real_ns) * member->weight;
        *value = with_fault(*value, member->fault);
        if (member->fault) fault = member->fault;
    }

    size_t kept = 1;
    if (event->format & PERF_FORMAT_TOTAL_TIME_ENABLED) words[kept++] = enabled_ns;
    if (event->format & PERF_FORMAT_TOTAL_TIME_RUNNING) words[kept++] = with_fault(real_ns - event->missed_ns, fault);
    for (size_t i = 3; i < end; i++)
        if ((i - 3) % stride != is_group || event->format & PERF_FORMAT_ID) words[kept++] = words[i];
    if (size < kept * 8) return -ENOSPC;
    memcpy(out, words, kept * 8);
    return (long)kept * 8;
}

EXPORT ssize_t read(int fd, void* out, size_t size) {
    struct event* event = event_by_fd(fd);
    return event ? with_errno(read_event(fd, event, out, size)) : REAL(read)(fd, out, size);
}

EXPORT ssize_t __read_chk(int fd, void* out, size_t size, size_t room) {
    if (size > room) abort();
    return read(fd, out, size);
}
