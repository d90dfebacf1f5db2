/* The kernel's rules for sharing a PMU. The watchdog goes first, then pinned groups, then the others in the order of a
 * list that rotates at each time slice, up to the first that does not fit. A group is on whole or not at all. */
#include "events.h"

enum { SLICE_NS = 4000000, MAX_RIVALS = 256 };

/* For each counter, those that the event on it would accept. */
struct pmu {
    uint64_t seated[64];
};

static bool seat(struct pmu* pmu, uint64_t counters, uint64_t* tried) {
    for (int i = 63; i >= 0; i--) {
        if (!((counters & ~*tried) >> i & 1)) continue;
        *tried |= 1ull << i;
        if (pmu->seated[i] && !seat(pmu, pmu->seated[i], tried)) continue;
        pmu->seated[i] = counters;
        return true;
    }
    return false;
}

static bool seat_event(struct pmu* pmu, uint64_t counters) { return seat(pmu, counters, &(uint64_t){0}); }

static bool seat_group(struct pmu* pmu, uint64_t leader) {
    struct pmu trial = *pmu;
    for (struct event* event = next_event(NULL); event; event = next_event(event))
        if (event->leader == leader && event->counters && !seat_event(&trial, event->counters)) return false;
    *pmu = trial;
    return true;
}

bool could_join(uint64_t leader, uint64_t counters) {
    for (struct event* event = next_event(NULL); event; event = next_event(event))
        if (event->leader == leader) is_still_open(event);
    struct pmu pmu = {{0}};
    return seat_group(&pmu, leader) && seat_event(&pmu, counters);
}

/* The leaders that want the same PMU at the same time as `ours`, oldest first. */
static unsigned find_rivals(const struct event* ours, struct event** rivals) {
    unsigned count = 0;
    int cpu = ours->cpu;
    for (struct event* event = next_event(NULL); event; event = next_event(event)) {
        if (event->id != event->leader || !event->counters || event->task != ours->task || event->type != ours->type)
            continue;
        if (event != ours && ((cpu >= 0 && event->cpu >= 0 && event->cpu != cpu) || !is_still_open(event))) continue;
        if (event->cpu >= 0) cpu = event->cpu;
        if (count == MAX_RIVALS) die(2, "too many groups for one task");
        unsigned place = count++;
        for (; place > 0 && rivals[place - 1]->id > event->id; place--) rivals[place] = rivals[place - 1];
        rivals[place] = event;
    }
    return count;
}

struct turns turns_of(struct event* event) {
    const struct turns always = {1, 0, 1};
    struct event* ours = event->id == event->leader ? event : event_by_id(event->leader);
    if (!ours || !ours->counters) return always;
    struct event* rivals[MAX_RIVALS];
    const unsigned count = find_rivals(ours, rivals);

    struct pmu pmu = {{0}};
    if (has_setting("MOCK_INTEL_WATCHDOG", "1"))
        seat_event(&pmu, counters_for(generic_encoding(PERF_COUNT_HW_CPU_CYCLES), ours->type));
    unsigned flexible = 0, place = 0;
    for (unsigned i = 0; i < count; i++) {
        struct event* rival = rivals[i];
        if (rival->pinned && !rival->lost_pmu) rival->lost_pmu = !seat_group(&pmu, rival->id);
        if (rival == ours) place = flexible;
        if (!rival->pinned) rivals[flexible++] = rival;
    }
    if (ours->pinned) return (struct turns){1, 0, !ours->lost_pmu};

    /* It is on for as long as the list begins with it, or with groups before it that leave it room. */
    unsigned length = 0;
    while (length < flexible && seat_group(&pmu, rivals[(place + flexible - length) % flexible]->id)) length++;
    return length == flexible ? always : (struct turns){flexible, (place + flexible + 1 - length) % flexible, length};
}

uint64_t time_on_pmu(struct turns turns, uint64_t ns) {
    const uint64_t cycle_ns = (uint64_t)turns.cycle * SLICE_NS, turn_ns = (uint64_t)turns.length * SLICE_NS;
    ns += cycle_ns - (uint64_t)turns.first * SLICE_NS;
    return ns / cycle_ns * turn_ns + (ns % cycle_ns < turn_ns ? ns % cycle_ns : turn_ns);
}
