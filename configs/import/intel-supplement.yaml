cpu: intel-supplement
description: What `countersign import` needs to know beyond Intel's event files
source: Linux 6.12, arch/x86/events/intel/core.c
events:
  # The codes by which Linux knows these fixed counters. Intel's own codes serve for the others.
  INST_RETIRED.ANY: {event: 0xc0, fixed: 0}
  CPU_CLK_UNHALTED.THREAD: {event: 0x3c, fixed: 1}
  TOPDOWN_BAD_SPECULATION.ALL: {event: 0x73, fixed: 4}
  TOPDOWN_FE_BOUND.ALL: {event: 0x9c, umask: 0x01, fixed: 5}
  TOPDOWN_RETIRING.ALL: {event: 0xc2, umask: 0x02, fixed: 6}
  TOPDOWN_BE_BOUND.ALL: {unavailable: its code differs from core to core}
  # The top-down register's fields, which Linux turns into counts of slots.
  TOPDOWN.SLOTS: {event: 0, umask: 0x04, fixed: 3}
  PERF_METRICS.RETIRING: {event: 0, umask: 0x80, leader: TOPDOWN.SLOTS, description: Slots that retired}
  PERF_METRICS.BAD_SPECULATION: {event: 0, umask: 0x81, leader: TOPDOWN.SLOTS, description: Slots lost to wrong guesses}
  PERF_METRICS.FRONTEND_BOUND: {event: 0, umask: 0x82, leader: TOPDOWN.SLOTS, description: Slots the front end left empty}
  PERF_METRICS.BACKEND_BOUND: {event: 0, umask: 0x83, leader: TOPDOWN.SLOTS, description: Slots the back end refused}
  PERF_METRICS.HEAVY_OPERATIONS: {event: 0, umask: 0x84, leader: TOPDOWN.SLOTS, description: Slots of long instructions}
  PERF_METRICS.BRANCH_MISPREDICTS: {event: 0, umask: 0x85, leader: TOPDOWN.SLOTS, description: Slots lost to branches}
  PERF_METRICS.FETCH_LATENCY: {event: 0, umask: 0x86, leader: TOPDOWN.SLOTS, description: Slots lost waiting for code}
  PERF_METRICS.MEMORY_BOUND: {event: 0, umask: 0x87, leader: TOPDOWN.SLOTS, description: Slots lost waiting for memory}
# perf's names for them.
aliases:
  slots: TOPDOWN.SLOTS
  topdown-retiring: PERF_METRICS.RETIRING
  topdown-bad-spec: PERF_METRICS.BAD_SPECULATION
  topdown-fe-bound: PERF_METRICS.FRONTEND_BOUND
  topdown-be-bound: PERF_METRICS.BACKEND_BOUND
  topdown-heavy-ops: PERF_METRICS.HEAVY_OPERATIONS
  topdown-br-mispredict: PERF_METRICS.BRANCH_MISPREDICTS
  topdown-fetch-lat: PERF_METRICS.FETCH_LATENCY
  topdown-mem-bound: PERF_METRICS.MEMORY_BOUND
# Both lists begin with the four top-down categories, in the same order.
sets:
  topdown_register:
    description: The big cores' register, field by field, as LIKWID numbers its counters TMA0 to TMA7
    events: [PERF_METRICS.RETIRING, PERF_METRICS.BAD_SPECULATION, PERF_METRICS.FRONTEND_BOUND, PERF_METRICS.BACKEND_BOUND,
             PERF_METRICS.HEAVY_OPERATIONS, PERF_METRICS.BRANCH_MISPREDICTS, PERF_METRICS.FETCH_LATENCY,
             PERF_METRICS.MEMORY_BOUND]
  topdown_counters:
    description: The small cores' events
    events: [TOPDOWN_RETIRING.ALL, TOPDOWN_BAD_SPECULATION.ALL, TOPDOWN_FE_BOUND.ALL, TOPDOWN_BE_BOUND.ALL]
