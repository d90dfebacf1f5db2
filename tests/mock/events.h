/* Every event is a real software event. This is what the mock knows about it besides. */
#pragma once
#include "mock.h"

struct event {
    uint64_t id, leader;
    int fd, copy;
    int task, cpu;
    uint32_t format; /* the caller's read_format */
    uint64_t weight;
    uint64_t counters; /* those that can count it; none for a software event */
    enum core_type type;
    enum fault fault;
    bool pinned, inherits;
    bool lost_pmu; /* pinned, and it did not fit */
    /* The real event at the last read, and how much of it passed while this one was off the PMU. */
    uint64_t seen_faults, seen_ns, missed_faults, missed_ns;
};

/* events.c */
void add_event(int fd, struct event event);
struct event* event_by_fd(int fd);
struct event* event_by_id(uint64_t id);
/* The first for NULL, and NULL after the last. It may have been closed. */
struct event* next_event(struct event* previous);
bool is_still_open(struct event* event);

/* schedule.c */
/* A group is on the PMU for `length` time slices out of every `cycle`, from slice `first` on. */
struct turns {
    unsigned cycle, first, length;
};
/* Whether an empty PMU could take the group with this leader's id, and one more event that needs `counters`. */
bool could_join(uint64_t leader, uint64_t counters);
struct turns turns_of(struct event* event);
/* How much of the task's time up to `ns` those turns cover, plus a constant. */
uint64_t time_on_pmu(struct turns turns, uint64_t ns);
