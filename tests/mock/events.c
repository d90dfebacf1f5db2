/* The events that this process has open. close() is not hooked, so an event's id is checked before it is used. */
#include "events.h"

#include <fcntl.h>
#include <stdarg.h>
#include <sys/ioctl.h>

enum { MAX_EVENTS = 65536 };
#define CLAIMED UINT64_MAX

static struct event events[MAX_EVENTS];
static int event_count;
static struct event* event_of_fd[MAX_EVENTS];

static uint64_t id_of(int fd) {
    uint64_t id = 0;
    kernel(SYS_ioctl, fd, PERF_EVENT_IOC_ID, (long)&id, 0, 0, 0);
    return id;
}

struct event* next_event(struct event* previous) {
    struct event* next = previous ? previous + 1 : events;
    while (next < events + event_count && (!next->id || next->id == CLAIMED)) next++;
    return next < events + event_count ? next : NULL;
}

bool is_still_open(struct event* event) {
    uint64_t id = event->id;
    if (!id || id == CLAIMED) return false;
    if (id_of(event->fd) == id || id_of(event->copy) == id) return true;
    __atomic_compare_exchange_n(&event->id, &id, 0, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return false;
}

static void name_by(int fd, struct event* event) {
    if (fd >= MAX_EVENTS) die(2, "perf_event descriptor number too high");
    if (event_of_fd[fd] && event_of_fd[fd] != event) is_still_open(event_of_fd[fd]);
    event_of_fd[fd] = event;
}

/* Takes no lock, which a fork could leave held. */
void add_event(int fd, struct event event) {
    const uint64_t id = id_of(fd);
    event.id = CLAIMED;
    event.fd = event.copy = fd;
    if (!event.leader) event.leader = id;
    for (int i = 0; i < MAX_EVENTS; i++) {
        uint64_t vacant = 0;
        if (!__atomic_compare_exchange_n(&events[i].id, &vacant, CLAIMED, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            continue;
        events[i] = event;
        __atomic_store_n(&events[i].id, id, __ATOMIC_RELEASE);
        for (int count = event_count; count <= i;)
            if (__atomic_compare_exchange_n(&event_count, &count, i + 1, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
                break;
        name_by(fd, &events[i]);
        return;
    }
    die(2, "too many events");
}

struct event* event_by_fd(int fd) {
    struct event* event = fd >= 0 && fd < MAX_EVENTS && event_count ? event_of_fd[fd] : NULL;
    return event && event->id && id_of(fd) == event->id ? event : NULL;
}

struct event* event_by_id(uint64_t id) {
    struct event* event = next_event(NULL);
    while (event && event->id != id) event = next_event(event);
    return event;
}

static int duplicated(int from, int to) {
    struct event* event = to >= 0 ? event_by_fd(from) : NULL;
    if (!event) return to;
    event->fd = from;
    event->copy = to;
    name_by(to, event);
    return to;
}

EXPORT int dup(int fd) { return duplicated(fd, REAL(dup)(fd)); }
EXPORT int dup2(int fd, int to) { return duplicated(fd, REAL(dup2)(fd, to)); }
EXPORT int dup3(int fd, int to, int flags) { return duplicated(fd, REAL(dup3)(fd, to, flags)); }

EXPORT int fcntl(int fd, int command, ...) {
    va_list args;
    va_start(args, command);
    int result = REAL(fcntl)(fd, command, va_arg(args, long));
    va_end(args);
    return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? duplicated(fd, result) : result;
}
EXPORT int fcntl64(int fd, int command, ...) __attribute__((alias("fcntl")));
